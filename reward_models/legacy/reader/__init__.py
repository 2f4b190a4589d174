"""What a reward model of the kind `reader`, which a user trained from labels, needs to score."""
