"""The checks of rota-rest-between-shifts."""
