"""The tables of the RELIS paper."""
