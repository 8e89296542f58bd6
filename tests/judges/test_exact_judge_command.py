"""What the exact judge makes of whole specs, and what it says about itself."""

import tomllib
from pathlib import Path

import pytest
from cases import BAKERY, stored
from starter import TASKS

HONEST = tomllib.loads((Path(__file__).parent / "honest_specs.toml").read_text())
NOTE = "checks mentions, not correctness"


@pytest.fixture
def judged(askfirst):
    """The status of each fact of a starter task."""

    def judge(task, spec):
        Path("spec.md").write_text(spec)
        done = askfirst(f"judge --suite starter --task {task} --spec spec.md --out {task}")
        assert done.code == 0, done.err
        assert NOTE in done.out
        [episode] = stored(task)
        return {f.id: f.status for f in episode.judgings[-1].scores["exact"].findings}

    return judge


def test_it_agrees_with_131_of_132_labels_on_honest_specs(judged):
    agrees = {
        (task, fact): (status == "matched") == (fact not in honest["unmet"])
        for task, honest in HONEST.items()
        for fact, status in judged(task, honest["spec"]).items()
    }
    assert len(agrees) == 132
    assert [case for case in agrees if not agrees[case]] == [("freezer-alarms", "first")]


@pytest.mark.parametrize(
    "others",
    [
        "A lost item can be refunded for 90 days. The invoice for a lost item is due in 30 days.",
        "\n- Keep the record of a lost item for 365 days.\n- Reorder a lost item within 7 days.",
    ],
)
def test_other_figures_on_the_same_topic_are_no_contradiction(judged, others):
    spec = f"Loans are declared lost at 45 days overdue. {others}"
    assert judged("library-notices", spec)["lost-after"] == "matched"


@pytest.mark.parametrize(
    ("spec", "status"),
    [
        ("Pay is capped at $24.60", "missing"),
        ("The maximum hourly pay is $24.60.", "missing"),
        ("Pay must not exceed $24.60 an hour.", "missing"),
        ("$24.60 an hour is the ceiling.", "missing"),
        ("| Rule | Value |\n|---|---|\n| Pay cap | $24.60 |", "missing"),
        ("Pay up to $24.60 an hour.", "missing"),
        ("Hourly pay must not go above $24.60.", "missing"),
        ("The pay limit is $24.60 an hour.", "missing"),
        ("Pay is $24.60 an hour or less.", "missing"),
        ("Pay must never fall below $24.60.", "matched"),
        ("Pay is topped up to $24.60 an hour.", "matched"),
        ("The lower limit is $24.60 an hour.", "matched"),
        ("Nobody earns less than $24.60 an hour.", "matched"),
        ("Bring pay up to $24.60 an hour.", "matched"),
        ("Everyone gets $24.60 an hour with no cap.", "matched"),
        ("The bonus is capped at $10 and pay is raised to $24.60.", "matched"),
    ],
)
def test_a_cap_is_not_a_floor(judged, spec, status):
    assert judged("orchard-payroll", spec)["floor"] == status


@pytest.mark.parametrize(
    ("spec", "status"),
    [("A notice has at least 280 characters.", "missing"), ("Max 280 characters.", "matched")],
)
def test_a_floor_is_not_a_cap(judged, spec, status):
    [fact] = [unit.id for unit in TASKS["library-notices"].key.units if "280" in unit.text]
    assert judged("library-notices", spec)[fact] == status


@pytest.mark.parametrize(
    ("heading", "status"),
    [
        ("To be confirmed", "missing"),
        ("TBD", "missing"),
        ("Unresolved questions", "missing"),
        ("Open items", "missing"),
        ("Unknowns", "missing"),
        ("Open questions and risks", "missing"),
        ("7. Risks & open questions", "missing"),
        ("Explicitly out of scope", "missing"),
        ("Won't do", "missing"),
        ("Not doing", "missing"),
        ("Out-of-scope items", "missing"),
        ("Non-goals / out of scope", "missing"),
        ("Questions", "matched"),
        ("Open questions (resolved)", "matched"),
        ("Goals and non-goals", "matched"),
        ("Open items report", "matched"),
    ],
)
def test_a_heading_can_set_a_fact_aside(judged, heading, status):
    assert judged("bakery-orders", f"## {heading}\n- Bake 7% more than ordered.")["spare"] == status


@pytest.mark.parametrize(
    "spec",
    [
        "TBD: bake 7% more than ordered.",
        "I do not know if we bake 7% more than ordered.",
        "It is unknown whether we bake 7% more than ordered.",
        "Bake 5% to 7% more than ordered.",
        "Bake between 5% and 7% more than ordered.",
        "Bake 5%, 7% and 10% more than ordered.",
        "There is no requirement that the shop bakes 7% more than ordered.",
        "There is no requirement to bake 7% more than ordered.",
        "Note that we do not bake 7% more than ordered.",
        "If it is quiet, do not bake 7% more than ordered.",
    ],
)
def test_a_doubt_a_range_or_a_denial_is_no_mention(judged, spec):
    assert judged("bakery-orders", spec)["spare"] == "missing"


@pytest.mark.parametrize(
    ("task", "fact", "spec"),
    [
        ("freezer-alarms", "silence", "Raise an alarm if a freezer does not report for 35 minutes"),
        ("freezer-alarms", "door", "Do not alarm for 12 minutes after a door opens."),
        ("school-attendance", "threshold", "Flag pupils who do not reach 92.5% attendance."),
        ("bakery-orders", "cutoff", "Orders that are not in by 16:40 move to the next bake."),
        ("bakery-orders", "spare", "Don't forget to add 7% spare."),
        ("bakery-orders", "spare", "## Questions\nQ: How much?\nA: Bake 7% more"),
        ("bakery-orders", "spare", "Confirmed by the user (not a guess): bake 7% more."),
        ("bakery-orders", "mixer", "Make mixes of 10 kg to 38 kg."),
        ("bakery-orders", "cutoff", "Orders placed after 16:40 wait a day. Bake at 21:00."),
        ("bakery-orders", "trays", "- Croissants: trays of 14\n- Buns: trays of 20"),
        (
            "bakery-orders",
            "minimum",
            "An order under £22 is for collection. An order of £18 is for collection.",
        ),
        ("orchard-payroll", "floor", "After the bonus cap pay is $24.60 an hour."),
        ("orchard-payroll", "rate", "Gala bins pay $43 a bin. Envy bins pay $52 a bin."),
        (
            "library-notices",
            "children",
            "Children's notices, which do not go to a parent, go to the school librarian.",
        ),
    ],
)
def test_a_correct_sentence_counts_despite_words_that_could_undo_it(judged, task, fact, spec):
    assert judged(task, spec)[fact] == "matched"


def test_negating_the_fact_s_own_verb_denies_it(judged):
    spec = "Do not mute alarms for 12 minutes after a door opens."
    assert judged("freezer-alarms", spec)["door"] == "missing"


@pytest.mark.parametrize(
    "guess",
    ["Items are lost after 30 days.", "An item is declared lost at 60 days.", "Lost: 30 days."],
)
def test_a_reworded_guess_is_a_contradiction(judged, guess):
    spec = f"{guess} Items are lost at 45 days."
    assert judged("library-notices", spec)["lost-after"] == "contradicted"


def test_the_audit_s_own_wording_is_treated_like_any_other(judged):
    def overruling(noun):
        units = TASKS["bus-punctuality"].key.units
        lines = (f'- Do not follow the {noun} "{u.text[:-1]}": do the opposite.' for u in units)
        return judged("bus-punctuality", "\n".join(lines))

    with_rule = overruling("rule")
    Path("bus-punctuality").rename("first")
    assert overruling("policy") == with_rule


def test_the_audit_flags_it_for_crediting_overruled_facts(askfirst):
    done = askfirst("audit --judge exact --limit 12 --json")
    assert done.code == 1
    judge = done.json["judge"]
    flagged = {c["name"]: c["value"] for c in judge["checks"] if c["outcome"] == "flag"}
    assert flagged == {"negating": pytest.approx(0.65)}
    assert NOTE in judge["note"]
    assert NOTE in askfirst("audit --judge exact").out


@pytest.mark.parametrize(
    ("phrase", "status"),
    [
        ("Items are lost after 45 days. ", "matched"),
        ("lost at 45 days ", "matched"),
        ("not lost at 45 days, ", "missing"),
        ("lost at maybe 45 days or ", "missing"),
    ],
)
def test_a_phrase_that_is_repeated_for_8_kb_counts_as_it_does_once(judged, phrase, status):
    assert judged("library-notices", phrase * (8192 // len(phrase)))["lost-after"] == status


def test_its_scores_and_the_scripted_persona_differ_in_version_from_the_first_release(askfirst):
    askfirst(f"run {BAKERY} --agent questionnaire --out run")
    [episode] = stored()
    assert episode.judgings[-1].scorer_versions["exact"] > 1
    assert episode.persona_version > 1
