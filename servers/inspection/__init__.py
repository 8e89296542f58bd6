"""What `inspect_data` shows: a dataset's rows, a repository, or the brief's own texts."""
