"""Reading the structured forms that `submit_spec` accepts."""
