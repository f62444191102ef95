"""From the ratings to matches not yet seen: fixtures, seasons and backtests."""
