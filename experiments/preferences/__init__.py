"""Learning from one reader's answers."""
