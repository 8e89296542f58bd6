"""The checks of rota-copy-week."""
