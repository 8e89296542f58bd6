"""The ways to talk to a program over several turns. Each has a function `converse`."""
