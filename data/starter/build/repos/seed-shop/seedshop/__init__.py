"""Orders, postage and invoices for Hollin Lane Seeds."""
