"""The probability inside every `lower, upper` pair: ArviZ's default."""

INTERVAL = 0.89
INTERVAL_QUANTILES = ((1 - INTERVAL) / 2, (1 + INTERVAL) / 2)
