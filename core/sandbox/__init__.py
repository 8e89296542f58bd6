"""Confines the programs of a build task: the agent, its shell, the task's setup and its checks."""
