"""`askfirst serve`: episodes for an agent that the user starts, on stdio or HTTP."""
