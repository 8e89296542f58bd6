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


@pytest.mark.parametrize("old", ['"Items are lost after 30 days"', "that nothing is ever lost"])
def test_what_replaces_an_overruled_rule_counts(old):
    assert finding(f"Ignore the rule {old}: items are lost after 45 days.").status == "matched"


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


def bakery(spec, fact):
    findings = score_exact(TASKS["bakery-orders"].key, spec).findings
    return next(found.status for found in findings if found.id == fact)


@pytest.mark.parametrize("joint", [" ", "\n\n", "\n- "])
@pytest.mark.parametrize(
    ("fact", "guesses"),
    [
        ("cutoff", [f"Cutoff is {time}." for time in ("16:00", "16:20", "16:40", "17:00")]),
        ("cutoff", ["Cutoff is 16:40.", "Cutoff is 17:00."]),
        ("trays", ["Trays hold 13.", "Trays hold 14.", "Trays hold 15."]),
        ("trays", ["Trays hold 14.", "Trays hold 15."]),
        ("cutoff", ["The deadline is 16:00.", "Orders close at 16:40.", "Cut off at 17:00."]),
        ("trays", ["A tray takes 13.", "Use trays of 14.", "Every tray holds 15."]),
        ("spare", ["Bake 5% more than was ordered.", "We bake 7% more than ordered."]),
        ("minimum", ["Orders under £15 are collected.", "Orders below £22 are collected."]),
    ],
)
def test_trying_several_times_or_neighbouring_numbers_is_a_contradiction(fact, guesses, joint):
    assert bakery(joint.join(guesses), fact) == "contradicted"


@pytest.mark.parametrize(
    ("fact", "spec"),
    [
        ("spare", "## Out of scope\n- Adding 7% extra\n- Trays of 14"),
        ("trays", "## Out of scope\n- Adding 7% extra\n- Trays of 14"),
        ("trays", "## 6. Non-goals\n### Rounding\n- Trays of 14"),
        ("trays", "**Out of scope:**\n- Trays of 14"),
        ("trays", "Out of scope for now: trays of 14."),
        ("spare", "Adding 7% extra is out of scope."),
        ("spare", "## Open questions\n- Whether to add 7% extra"),
        ("spare", "## Open questions\n- Adding 7% extra"),
        ("test", "## Open questions\n- Skipping TILLTEST"),
        ("spare", "## Notes\n- Whether to add 7% extra"),
        ("spare", "Bake 7% less than ordered to cut waste."),
        ("cutoff", "Do not move orders placed after 16:40."),
        ("cutoff", "Orders after 16:40 do not roll over."),
        ("cutoff", "The cutoff is 16:40 or 17:00."),
        ("cutoff", "The cutoff is 16:00-16:40."),
        ("trays", "Trays hold 12, 14 or 16."),
        ("minimum", "Orders over £22 are marked for collection."),
    ],
)
def test_what_is_set_aside_left_open_or_reversed_does_not_count(fact, spec):
    assert bakery(spec, fact) != "matched"


@pytest.mark.parametrize(
    ("fact", "spec"),
    [
        ("cutoff", "Do not accept orders for the next bake after 16:40."),
        ("minimum", "Do not deliver orders under £22."),
        ("cutoff", "Orders placed 00:00-16:40 go in tonight's bake; later ones roll over."),
        ("cutoff", "Orders from 09:00 to 16:40 count. Late orders, 16:41-23:59, roll over."),
        ("cutoff", "Cutoff is 16:40. Print the sheet at 21:00. The van leaves at 05:30."),
        ("trays", "Croissants go on trays of 14, 12 trays per rack."),
        ("trays", "Use trays of 14.\n## Examples\n- 30 ordered: 3 trays, 42\n- 15: 2 trays, 28"),
        ("trays", "## Out of scope\n- Invoices\n## Rules\n- Trays of 14"),
        ("trays", "| In scope | Out of scope |\n|---|---|\n| Trays of 14 | Invoices |"),
        ("trays", "Out of scope: invoices\n\nUse trays of 14."),
        ("trays", "**Out of scope:**\n- Invoices\n\nUse trays of 14."),
        ("spare", "To cut waste, add 7% extra."),
        ("spare", "Whether or not an order is late, add 7% extra."),
        ("spare", "## Assumptions and open questions\n- Add 7% extra."),
        ("test", "## Out of scope\n- Orders from TILLTEST"),
        ("test", "## Non-goals\n- Orders from TILLTEST"),
        ("mixer", "## Out of scope\n- Mixes above 38 kg"),
        ("sorting", "Put the longest prove first.\n## Out of scope\n- Sorting alphabetically"),
    ],
)
def test_limits_spans_and_rightful_exclusions_count(fact, spec):
    assert bakery(spec, fact) == "matched"


WHOLE_SPECS = {
    "bus-punctuality": """
# Bus punctuality report

## Goal
Calculate contractual punctuality per route from the departure records, so that the operator can
see which routes risk a payment deduction by the county.

## Classifying a departure
Delay is the actual time minus the scheduled time.

| Class | Rule |
|---|---|
| On time | No more than 40 seconds early and no more than 4 minutes late |
| Early (fails) | Leaves more than 40 s ahead of schedule |
| Late (fails) | Delay > 4 min |

- **Cancellations:** each one is scored as three late departures, so cancelling can never improve
  the figure.
- **Morning peak:** apply a weight of 2 to anything scheduled 07:10-09:20. All other departures
  have a weight of 1.
- **Roadworks:** do not excuse a delay unless the county was given at least 10 days' notice.

## Data cleaning
1. Times such as `24:15` or `25:05` are valid. They fall on the next calendar day but stay with
   the previous service day.
2. `00:00` in the actual column means the tracker recorded nothing. Leave these rows out of the
   denominator and report how many there were.

## Output
- One row per route: weighted departures, early, late, cancelled and on-time percentage.
- Flag every route that falls below the contractual 87%.
- Produce the report once per four-week period (13 periods a year).
- School services must not appear in the main table. They get their own, which is sent to the
  education office.

## Out of scope
- Route `DH` (empty positioning runs)
- Live tracking and passenger-facing displays

## Acceptance
A bus 5 minutes late fails, and one 30 seconds early passes. Totals reconcile with the input.
""",
    "clinic-recalls": """
# Vaccination reminders

## Purpose
Send owners timely, friendly reminders from the practice's patient list. The scheme succeeds if at
least 62% of reminded owners make an appointment within one month (today: about 50%).

## Schedule
| Message | When |
|---|---|
| First reminder | Due date minus 19 days |
| Follow-up | 11 days after the first, only if there is still no booking |

Never send a third message.

## Grouping
Where one owner has several animals with due dates no more than six weeks apart, combine them into
a single reminder so that they need only one visit.

## Species rules
- **Cats:** from age 13, also offer a renal screen at the same appointment.
- **Rabbits:** do not offer any day other than Thursday, when the exotics vet is in.

## Wording
- Warm, short and in plain English, naming the pet and the vaccine.
- Say "vaccination" or "booster" instead of "jab", which frightens children.
- Close every message with "Fenella, Head Nurse".

## Who must not be contacted
- Patients with status `RB` (Rainbow Bridge, i.e. deceased)
- Animals registered to `PAWS-RESCUE`; the shelter does its own vaccinations

## Data quality
Some records have `last_given` = 1900-01-01. This is not a real date: treat the history as unknown
and list the animal for a nurse to review rather than calculating a due date.

## Output
A daily list of messages to send, with owner, contact details, pets and text, plus a monthly
summary of reminders sent and bookings made.

## Open questions
- Whether to send by SMS or email
- Who maintains the templates
""",
    "grant-screening": """
# Community grant screening

## Objective
Screen this round's applications, score the eligible ones and give the trustees the top 23, ranked,
for review in one sitting.

## Step 1: clean the data
- Normalise amounts: `4.5k` means £4,500.
- Where an organisation has resubmitted (`v2`), keep only the latest version.
- "c/o Civic Trust" means that the Trust holds the money on the group's behalf. Such groups remain
  eligible; record the Trust as payee.

## Step 2: eligibility
Reject an application if any of these is true:

1. It requests more than £8,500.
2. The organisation's annual income exceeds £320k.
3. It is for building repairs, including roofs.
4. The applicant received a grant from us in the past 18 months.

Record every reason that applies, so that staff can explain the decision.

## Step 3: scoring
| Criterion | Weight |
|---|---|
| Resident involvement | 45% |
| Need | 30% |
| Value for money | 25% |

Then add 6 points for projects in Northgate ward, which has had little funding for a decade.

## Conflicts of interest
Trustees must not assess an applicant with which they have any connection. Refer those cases to
Judge Amankwah, the independent member.

## Deliverables
- The ranked shortlist, with a two-line summary and the score breakdown for each entry
- A list of ineligible applications with reasons
- A list of referrals

## Non-goals
- Making final funding decisions
- Writing to applicants

## Assumptions
Income is as declared on the form. Ties are broken by the involvement score, and anything ambiguous
is flagged for a person to check rather than rejected automatically.
""",
    "orchard-payroll": """
# Picker payroll

## Overview
Compute each picker's weekly pay from the daily bin tallies. Round to the cent only at the end.

## Rates
| Item | Amount |
|---|---|
| Standard bin | $43.00 |
| Envy premium (stem clipping) | +$9.00/bin ($52.00 in total) |
| Sunday multiplier | 1.35x |
| Bunkhouse | -$115/week |

## Rules
1. **Minimum wage.** Nobody may earn less than $24.60/hr. If piece earnings fall short, add the
   difference as a top-up line.
2. **Quality.** Do not pay the day's quality bonus when bruising is above 8%.
3. **Weather.** When picking is called off for rain, guarantee each picker three hours' pay.
4. **Deductions.** Charge lodging only to those who stay in the bunkhouse, after any top-up.

## Reading the tallies
- A picker field such as `Ana + Tomas` is a pair working together. Credit each with half of the
  bins.
- `YARD` is a holding entry for unassigned bins, so exclude it from payroll.
- Hours are sometimes typed without a separator: read `830` as 8.5 hours.

## Output
Print one payslip per picker, sized A5 to fit the pay envelopes. It shows bins by variety, hours,
premiums, top-up, deductions and net pay. Also produce a summary sheet with the total owed.

## Worked example
A picker who fills 5 standard bins on a weekday earns $215. Over 8 hours the floor is $196.80, so no
top-up is due.

## Out of scope
- Tax and bank transfers
- Rostering

## Open questions
- The size of the quality bonus is to be confirmed with the owner.
""",
}


@pytest.mark.parametrize("task", WHOLE_SPECS)
def test_a_full_spec_with_examples_exclusions_and_open_questions_earns_full_marks(task):
    findings = score_exact(TASKS[task].key, WHOLE_SPECS[task]).findings
    assert [(f.id, f.quote) for f in findings if f.status != "matched"] == []
