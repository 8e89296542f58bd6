"""The agent that SpecBench's paper calls "ours".

`preferences` and `drafting` are its entry points. The other modules are its stages.
"""
