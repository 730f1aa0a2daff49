"""Reported figures: statements, standard items, ratios, and lookups in any table."""
