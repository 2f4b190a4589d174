"""What the comparison of two sentences reads, and how it is taught."""
