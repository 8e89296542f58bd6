"""The atomic judge: a model splits a spec into units and aligns them with the facts."""
