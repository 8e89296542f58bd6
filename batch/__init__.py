"""Names to objects, one episode from start to end, and resumable runs of many."""
