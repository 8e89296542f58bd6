"""Invented surveys whose structure is known."""

import csv
import random
from pathlib import Path


def save(rows, name="survey.csv", encoding="utf-8", **dialect):
    with Path(name).open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(rows)
    return name


def two_camps(people=40):
    """Three coin flips, then five questions on which each person follows their camp."""
    chance = random.Random(0)
    rows = [[f"Coin {n}?" for n in range(3)] + [f"Issue {n}?" for n in range(5)]]
    for person in range(people):
        camp = ["Yes", "No"] if person % 2 else ["No", "Yes"]
        rows.append(chance.choices(["Heads", "Tails"], k=3) + [camp[n % 2] for n in range(5)])
    return rows
