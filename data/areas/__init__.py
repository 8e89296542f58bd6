"""Loads the AREAs-Lab benchmark (Cai et al. 2026) from its published files."""
