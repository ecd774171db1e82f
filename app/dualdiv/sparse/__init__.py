"""Sparse rows, their products, top-k and blocks of work. It knows nothing of recommending."""
