"""One file for each agent CLI: who pays, how to start it, and how to read what it prints."""
