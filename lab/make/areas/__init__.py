"""Generates requirements tasks from a dataset, following the AREAs-Lab pipeline."""
