"""Start, watch and stop an agent. A task's key never enters this room."""
