"""The first concepts model, for `concepts-v1` and for the models that users trained like it."""
