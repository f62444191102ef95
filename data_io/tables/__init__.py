"""Cells to columns: headers, layouts, numbers, dates and names."""
