"""The checks of rota-leave-carry-over."""
