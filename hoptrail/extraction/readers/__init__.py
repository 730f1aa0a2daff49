"""Files of any supported format, and text given directly, as documents of cleaned blocks."""

# Raise it when the same bytes would give other blocks, so that files are read again.
READER_VERSION = 4
