"""Which documents belong together, and which say the same.

A plain summary uses this package too, so it needs NumPy alone and compiles nothing.
"""
