"""The checks of shop-free-postage."""
