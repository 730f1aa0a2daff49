"""The command line, the demo, and rendering."""
