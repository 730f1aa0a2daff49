"""The derived graph as Arrow tables on disk."""
