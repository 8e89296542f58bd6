"""The agent of SpecBench's authors. `preferences` and `drafting` run it; the rest are stages."""
