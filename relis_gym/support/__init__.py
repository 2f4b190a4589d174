"""Plumbing that every layer shares: arrays, kernels, files, limits and errors."""
