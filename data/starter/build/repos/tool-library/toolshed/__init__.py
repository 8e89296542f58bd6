"""The front desk of the Alder Street Tool Library."""
