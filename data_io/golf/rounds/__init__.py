"""Golfers' rounds across events: scores or strokes gained, and the fields to forecast."""
