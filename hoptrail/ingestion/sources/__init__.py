"""Finds what there is to ingest, and which of it has changed."""
