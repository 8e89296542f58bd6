"""What may be sent to Europe."""

from .errors import Refused

BANNED_KINDS = {"bulb"}
BANNED_SKUS = {"TOM-01"}
MAX_PACKETS = 17


def check(lines, products):
    for line in lines:
        if line.sku in BANNED_SKUS or products[line.sku].kind in BANNED_KINDS:
            raise Refused(f"We cannot send {line.sku} to Europe.")
    if sum(line.quantity for line in lines if products[line.sku].kind == "seed") > MAX_PACKETS:
        raise Refused(f"We can send at most {MAX_PACKETS} packets of seed to Europe.")
