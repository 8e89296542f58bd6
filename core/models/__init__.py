"""One call to any provider, and the rehearsal API."""
