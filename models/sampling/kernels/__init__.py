"""What every family's numba kernels share: compiling, caching, maths and priors."""
