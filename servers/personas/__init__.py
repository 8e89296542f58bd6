"""The personas, which play the user and answer the agent's questions."""
