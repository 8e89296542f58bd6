"""The immutable records that pass between packages: tasks, arms, episodes, scores."""
