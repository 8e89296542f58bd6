"""The checks of shop-trade-discount."""
