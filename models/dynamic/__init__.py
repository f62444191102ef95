"""Team ratings that drift through time."""
