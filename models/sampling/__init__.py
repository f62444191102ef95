"""Runs, step adapters, the stopping rule, and compiling kernels."""
