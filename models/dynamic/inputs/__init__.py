"""Played matches as arrays: who played when, and what each match says of its teams."""
