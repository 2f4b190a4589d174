"""How well agents maximise a reward."""
