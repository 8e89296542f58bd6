"""Work on the benchmark itself."""
