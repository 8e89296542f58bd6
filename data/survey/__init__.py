"""Any table of people and their answers, as a preferences suite."""
