"""Starting, watching and stopping an operating-system process."""
