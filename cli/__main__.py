"""`python -m sportsbayes.cli`, for where the `sportsbayes` script is not on the path."""

from .program import main

main()
