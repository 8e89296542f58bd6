"""The checks of rota-night-hours."""
