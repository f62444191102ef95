"""One file's cells to the columns of a table of matches."""
