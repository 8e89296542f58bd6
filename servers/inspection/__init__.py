"""What `inspect_data` shows: a dataset's rows, or the brief's own texts."""
