"""An episode in which a real person is the user, and gets a spec at the end."""
