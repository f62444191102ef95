"""Putts, and where each began."""
