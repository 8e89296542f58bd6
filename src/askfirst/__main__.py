"""`python -m askfirst`."""

from askfirst.cli.main import main

main()
