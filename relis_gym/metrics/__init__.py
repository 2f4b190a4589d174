"""Measures of summaries and of rankings, and tests of their differences."""
