"""Loads the SpecBench benchmark from its published files, which a layout file describes."""
