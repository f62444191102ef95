"""The composite and the simplified Poisson models."""
