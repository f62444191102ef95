"""Checks that need the whole table: matches listed twice, and slips of the pen."""
