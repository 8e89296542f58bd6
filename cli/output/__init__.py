"""Printing progress, tables and transcripts at the terminal."""
