"""Decides which names, across all documents, are one entity."""
