"""Columns under headings that we do not know: what each may be, and when to ask."""
