"""The learnt reward for a query: which sentences answer it, and when to stop or refuse."""
