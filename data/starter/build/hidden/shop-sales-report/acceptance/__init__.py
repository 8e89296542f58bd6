"""The checks of shop-sales-report."""
