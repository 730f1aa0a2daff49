"""Runs the reading and the analysis, in this process, on every core or on Ray."""
