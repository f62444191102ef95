"""Running PyMC's steps, and our kernels as such steps."""
