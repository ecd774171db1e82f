"""What the database says, as arrays that kernels can read."""
