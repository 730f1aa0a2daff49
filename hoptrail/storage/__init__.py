"""A knowledge base's files: the folder, the record, the state database and locks, on a disk or on S3."""
