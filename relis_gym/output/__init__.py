"""Summaries and briefings as text and as Markdown, and what the pages share with those."""
