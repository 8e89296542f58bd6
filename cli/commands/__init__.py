"""One module for each command. Each parses its flags, calls the library and prints."""
