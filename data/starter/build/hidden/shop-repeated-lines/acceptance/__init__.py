"""The checks of shop-repeated-lines."""
