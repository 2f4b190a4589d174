"""HTML: the self-contained report, and the local page for tuning."""
