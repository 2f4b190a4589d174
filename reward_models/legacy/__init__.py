"""What only stored files need. Nothing on the way to a default summary imports it."""
