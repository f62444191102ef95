"""The goal-scoring models, and what every fit to match results can do."""
