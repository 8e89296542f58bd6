"""Creates new suites: small examples to edit, or suites that models write from a user's files."""
