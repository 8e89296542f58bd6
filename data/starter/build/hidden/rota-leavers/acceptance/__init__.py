"""The checks of rota-leavers."""
