"""The rules that read facts from sentences, tables, forms and signature blocks."""
