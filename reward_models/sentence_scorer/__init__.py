"""`reader-v2`, the default for a plain summary: a sentence scorer and a judge of drafts."""
