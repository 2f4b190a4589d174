"""What a saved policy carries, and the migration of those that carried less."""
