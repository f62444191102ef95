"""Fitting whatever is new in a folder."""
