"""A knowledge base on S3-compatible storage."""
