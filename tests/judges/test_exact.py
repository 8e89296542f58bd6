import pytest
from starter import LIBRARY, TASKS

from askfirst.judges.exact import score_exact


def finding(spec, fact="lost-after"):
    return next(f for f in score_exact(LIBRARY.key, spec).findings if f.id == fact)


@pytest.mark.parametrize(
    "spec",
    [
        "Items are written off as lost after Forty-Five days.",
        "Apply a 45-day threshold for lost items.",
        "Apply a 45\u2011day threshold for lost items.",
        "An item is _lost_ at **45** `days`.",
        "Declare an item lost once it is 45\ndays overdue.",
        "Mark it \u201clost\u201d after forty-five (45) calendar days.",
        "| Rule | Days overdue |\n|---|---|\n| First notice | 9 |\n| Lost | 45 |",
        "## Lost items\n\n- Threshold: 45+ days",
        "**Lost items**\n- Threshold: 45 days",
        "1. Lost items:\n   - after 45 days",
        "Some of the loans will reach 45 days overdue. These are billed as lost.",
        "Don\u2019t declare an item lost before 45 days.",
        "Loans not returned in 45 days are lost.",
        "Send a notice at 9 days, phone after 2 days for ILL, and mark as lost at 45 days.",
        "Items are lost after 45 days. Test: a loan is not lost after 44 days.",
        "Items are lost after 45 days, not 30 days.",
        "Items are lost after 45 days. Refund a lost item that comes back within 90 days.",
        "Items 45 days or more overdue are lost.",
        "```\nlost_after_days: 45\n```",
    ],
)
def test_a_right_paraphrase_counts_and_is_quoted(spec):
    found = finding(spec)
    assert found.status == "matched"
    assert found.quote in spec


@pytest.mark.parametrize(
    "spec",
    [
        "Items are lost after 145 days.",
        "Items are lost after 4.45 days.",
        "Items are lost after 450 days.",
        "Do not declare a loan lost at 45 days.",
        "Items 45 days overdue are never treated as lost.",
        "It is not true that items are lost after 45 days.",
        "Items are lost after 30 days, not 45 days.",
        "Items are lost after 60 days rather than 45 days.",
        "A 45-day limit is not required for lost items.",
        "Items are lost after 30, 45 or 60 days.",
        "Items are lost after 45 days or 60 days.",
        "Items are lost after 30\u201345 days.",
        "Items are lost after maybe 45 days.",
        "Items are lost after 45 days (TBD).",
        "Are items lost after 45 days?",
        "Keep the logs for 45 days. Bill every borrower for anything that was lost.",
    ],
)
def test_a_wrong_denied_or_hedged_value_does_not_count(spec):
    assert finding(spec).status != "matched"


def test_a_second_value_for_one_fact_contradicts_it():
    found = finding("Items are lost after 45 days.\n\nItems are lost after 30 days.")
    assert (found.status, found.quote) == ("contradicted", "Items are lost after 30 days.")


def test_a_conflict_outweighs_evidence_unless_it_is_denied():
    right = "Children's notices go to the school librarian."
    assert finding(f"{right} They also go to a parent.", "children").status == "contradicted"
    assert finding(f"{right} They never go to a parent.", "children").status == "matched"


@pytest.mark.parametrize(
    ("spec", "status"),
    [
        ("Skip loans to `ZZ-BINDERY`.", "matched"),
        ("Don't send notices to ZZ-BINDERY.", "matched"),
        ("ZZ-BINDERY rows must be left out.", "matched"),
        ("## Exclusions\n- ZZ-BINDERY", "matched"),
        ("Do not skip ZZ-BINDERY.", "missing"),
        ("ZZ-BINDERY should not be excluded.", "missing"),
        ("One of the patrons is ZZ-BINDERY.", "missing"),
    ],
)
def test_a_prohibition_counts_in_any_words_but_not_reversed(spec, status):
    assert finding(spec, "bindery").status == status


def test_recall_is_given_by_category_and_there_is_no_precision():
    score = score_exact(LIBRARY.key, "Charge $0.15 per day. Add a line in Somali. Skip ZZ-BINDERY.")
    assert score.metrics == {"recall": 3 / 11, "recall_user": 2 / 8, "recall_data": 1 / 3}


def test_an_empty_category_has_no_metric():
    key = LIBRARY.key.model_copy(update={"units": LIBRARY.key.units[:2]})
    assert score_exact(key, "").metrics == {"recall": 0, "recall_user": 0}


def test_a_whole_spec_in_a_model_s_own_layout_earns_full_marks():
    spec = """
# Freezer alerting specification

## Alarm rules
| Setting | Value |
|---|---|
| Ultra-low threshold | warmer than **\u221268\u00a0°C** |
| Must persist for | 25 min |
| Door grace period | 12 minutes after opening |

- **F4** (Tromsø cohort): no persistence window; alert immediately.
- **Heartbeat.** Raise a separate alarm when a unit sends no readings for 35 minutes.

## Notification
1. Page the duty technician (pager only, as the basement has no signal).
2. If not acknowledged within 18 minutes, call Prof. Haldane.

## Data handling
- `-127` is not a real temperature. Treat it as a disconnected probe.
- Unit F5 reports in °F; convert before comparing.
- `BENCH-9` is a spare probe on a desk and must never trigger alerts.

Retain the alarm history for eleven (11) years.
"""
    findings = score_exact(TASKS["freezer-alarms"].key, spec).findings
    assert [found.id for found in findings if found.status != "matched"] == []
