"""The checks of shop-cancel-order."""
