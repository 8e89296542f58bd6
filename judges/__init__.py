"""A finished episode and its key in, a verdict out."""
