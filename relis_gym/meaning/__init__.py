"""The one home of "these say the same"."""
