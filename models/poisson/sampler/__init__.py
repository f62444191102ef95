"""The tuned sampler and the paper's own."""
