"""Search over the record."""
