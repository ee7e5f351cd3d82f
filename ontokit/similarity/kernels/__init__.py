"""The numba kernels behind bulk scoring. Importing them loads numba."""
