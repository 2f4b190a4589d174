"""The default for a plain summary: concepts, weighed by judgements that are learnt from labels."""
