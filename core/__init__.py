"""What all other packages share: record types, the run folder, errors, prompts and models."""
