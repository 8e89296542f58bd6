"""Makes suites: examples to edit, and both benchmarks' pipelines on your own material."""
