"""The AREAs-Lab pipeline: from a dataset to requirements tasks."""
