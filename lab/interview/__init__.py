"""An episode with a real person as the user, which ends in a spec that they can hand on."""
