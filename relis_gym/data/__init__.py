"""Clusters, and the corpora that hold them."""
