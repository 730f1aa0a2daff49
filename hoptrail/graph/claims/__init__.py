"""Gathers the facts that say the same into claims, and works out when each one holds."""
