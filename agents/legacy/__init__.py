"""What only policies of formats 1 and 2 need. Stored files depend on it, so it never changes.

`splitters` and `readable` import nothing of the project but its plain records, and `td` plays old
weights without today's agent. import-linter holds them to that.
"""
