"""Write records as files."""
