"""Derives the graph from the record, whole or by an update."""
