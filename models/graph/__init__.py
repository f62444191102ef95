"""Reading a PyMC model: what in it is ours, and what it gives under each draw."""
