"""Metrics and baselines for a set of questions with known answers."""
