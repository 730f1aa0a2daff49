"""PDF files, scans and images of pages."""
