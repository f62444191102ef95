"""Results, fixtures and season totals."""
