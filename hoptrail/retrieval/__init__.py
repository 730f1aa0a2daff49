"""The LanceDB record, and search over it."""
