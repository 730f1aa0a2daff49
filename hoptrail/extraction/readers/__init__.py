"""Files of any supported format, and text given directly, as documents of cleaned blocks."""

from hoptrail.extraction.readers.files import read_file, read_tables
from hoptrail.extraction.readers.given import parse_document

# Raise it when the same bytes would give other blocks, so that files are read again.
READER_VERSION = 4

__all__ = ["READER_VERSION", "parse_document", "read_file", "read_tables"]
