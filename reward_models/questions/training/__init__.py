"""How answers-v2 is made: its examples, the fine-tuning of its reranker, and its networks."""
