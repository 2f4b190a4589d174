"""Learning to rank summaries, as RELIS does: its features, losses and CNNs."""
