"""From a string to sentences, tokens and n-grams."""
