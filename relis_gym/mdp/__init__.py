"""The decision problem: what is asked for, which moves are legal, and what a state looks like."""
