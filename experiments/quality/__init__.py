"""How good the default summaries are."""
