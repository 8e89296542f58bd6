"""Reads the suites that users write: folders of TOML files, and Python plug-ins."""
