"""Dates, amounts, names, places and posts, as a text writes them."""
