"""Reads the graph: entities by name, neighbours, paths and communities."""
