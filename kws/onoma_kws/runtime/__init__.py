"""Arrays, numba kernels and the garbage collector."""
