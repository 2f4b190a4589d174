"""The default reward, which predicts the n-grams of a reference summary."""
