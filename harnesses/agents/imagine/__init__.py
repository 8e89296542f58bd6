"""The `imagine` agent: `bayes` on the answer sheets of people whom a model imagines."""
