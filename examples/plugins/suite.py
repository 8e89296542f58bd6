"""A suite of your own: askfirst run --suite examples/plugins/suite.py --agent questionnaire"""

from collections.abc import Iterator
from typing import Any

KIND = "requirements"  # The default. The others are "preferences" and "drafting".

CLUBS = {"chess": ("Imke", 12), "rowing": ("Tobias", 35), "pottery": ("Saoirse", 20)}


def tasks() -> Iterator[dict[str, Any]]:
    for club, (treasurer, fee) in CLUBS.items():
        yield {
            "id": f"{club}-club",
            "request": f"Write reminders for the {club} club's unpaid dues.",
            "persona": f"{treasurer} is the treasurer of a small {club} club.",
            # Or the name of a .csv or .jsonl file beside this one.
            "rows": [{"member": "Ade", "owes": 40}, {"member": "Bo", "owes": -15}],
            "fact": [
                {
                    "id": "readers",
                    "text": "Reminders go to the members' parents.",
                    "cues": "{audience}",  # What a question must mention to get this fact.
                    "evidence": "parents",  # What the spec must say to score for it.
                },
                {
                    "id": "late-fee",
                    "text": f"A late fee of {fee} euros is added.",
                    "cues": "fee|penalt|charge",
                    "evidence": f"{fee} euros",
                },
                {
                    "id": "credit",
                    "text": "A negative amount is a credit, and gets no reminder.",
                    "shown_by": r"owes: -\d+",  # Only the rows reveal this fact.
                    "evidence": "negative & credit",
                },
            ],
        }
