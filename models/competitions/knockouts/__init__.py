"""Ties, brackets and tournaments."""
