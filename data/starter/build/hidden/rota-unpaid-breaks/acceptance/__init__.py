"""The checks of rota-unpaid-breaks."""
