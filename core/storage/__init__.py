"""Reading and writing a run folder."""
