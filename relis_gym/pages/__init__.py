"""HTML: the self-contained report, and the local page of `serve` and `tune --web`."""
