"""A language model's part in an ingest."""
