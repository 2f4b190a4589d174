"""From documents to a summary or a briefing, by one path."""
