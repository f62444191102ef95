"""Tournaments of groups and a bracket, as a list of fixtures describes them."""
