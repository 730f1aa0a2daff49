"""The pipeline from sources to a published revision."""
