"""Masks the details that may not leave the company."""

import re

MAILBOX = re.compile(r"[\w.%+'-]+(?=@[\w-]+\.\w)")
VOUCHER = re.compile(r"\bGV-[A-Z0-9]{4}-([A-Z0-9]{4})\b")


def mask(message: str) -> str:
    return VOUCHER.sub(r"**-****-\1", MAILBOX.sub("***", message))
