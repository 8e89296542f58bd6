"""The checks of shop-europe-customs."""
