"""Verdicts on a fit, each with its numbers and a sentence."""
