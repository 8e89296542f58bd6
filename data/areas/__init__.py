"""The AREAs-Lab benchmark (Cai et al. 2026), read from its release."""
