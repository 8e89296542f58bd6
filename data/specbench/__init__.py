"""The SpecBench release, read through a layout file."""
