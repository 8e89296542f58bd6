"""The files of a build task: storing them, copying them for an agent, and checking its work."""
