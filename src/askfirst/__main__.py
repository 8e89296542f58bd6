"""Runs the command line as `python -m askfirst`."""

from askfirst.cli.main import main

main()
