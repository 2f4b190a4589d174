"""Rewards learnt from one reader's answers about one set of documents."""
