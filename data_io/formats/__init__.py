"""Bytes to cells: sources, delimited text, workbooks and JSON."""
