"""Records, the run folder, errors, prompts and models: what every other room shares."""
