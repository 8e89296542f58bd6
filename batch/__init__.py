"""Plans and runs episodes: a single one, or a resumable run of many."""
