"""The tuned sampler and the thesis's own."""
