"""Seeded property tests: the episode's rules, the score arithmetic, and the parsers we wrote."""

import json
from contextlib import suppress

import anyio
from cases import Echo, job
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from askfirst.core.briefing import count_words
from askfirst.core.models.json_replies import read_json
from askfirst.core.models.reasoning import split_reasoning
from askfirst.core.spec_sections import SECTIONS
from askfirst.core.storage.spend_log import SpendLog
from askfirst.core.text import printable
from askfirst.core.types.call import Call, Prompt
from askfirst.core.types.event import Asked, Inspected, Submitted, only, steps
from askfirst.core.types.task import Brief, Fact, Item, Person, RequirementsKey
from askfirst.harnesses.programs.parsed_output import ParsedOutput
from askfirst.harnesses.programs.registry import ADAPTERS
from askfirst.judges.atomic import alignment
from askfirst.judges.exact import score_exact
from askfirst.servers.inspection.rows import page
from askfirst.servers.personas.choices import capped
from askfirst.servers.personas.persona import shortened
from askfirst.servers.referee import Referee
from askfirst.servers.submissions.answer_sheet import accept_sheet
from askfirst.servers.submissions.nine_sections import accept_sections
from askfirst.servers.tools import Refusal

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)

PIECES = [
    *'{}[]":,\n #*|-`.?',
    "Q1",
    "Q2",
    "A",
    "B",
    "45 days",
    "not",
    "<think>",
    "## ",
    "é",
    "```",
]
TEXT = st.text() | st.lists(st.sampled_from(PIECES)).map("".join)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)
NAMES = ["question", "options", "item", "n_samples", "split", "query", "row", "offset", "spec"]
CALLS = st.one_of(
    st.tuples(st.just("ask_user"), st.fixed_dictionaries({"question": st.sampled_from("abcde")})),
    st.tuples(st.just("inspect_data"), st.fixed_dictionaries({"n_samples": st.integers(1, 6)})),
    st.tuples(
        st.just("submit_spec"), st.fixed_dictionaries({"spec": TEXT, "final": st.booleans()})
    ),
    st.tuples(
        st.sampled_from(["ask_user", "inspect_data", "submit_spec", "other"]),
        st.dictionaries(st.sampled_from(NAMES), JSON, max_size=3),
    ),
)


@seeded
@given(st.lists(CALLS, max_size=25), st.integers(0, 3), st.integers(0, 3), st.integers(1, 15))
def test_no_series_of_calls_breaks_an_episodes_rules(calls, turns, inspections, most_steps):
    async def played():
        referee = Referee(job(turns=turns, inspections=inspections, steps=most_steps), Echo())
        for tool, arguments in calls:
            with suppress(Refusal):
                await referee.call(tool, arguments)
        return referee.events

    events = anyio.run(played)
    rows = [row for event in only(Inspected, events) for row in event.rows]
    assert len(only(Asked, events)) <= turns
    assert len(only(Inspected, events)) <= inspections
    assert min(len(calls), 1) <= steps(events) <= most_steps
    assert len(rows) == len(set(rows))
    assert all(count_words(event.spec) <= 50 for event in only(Submitted, events))
    assert not any(event.final for event in only(Submitted, events[:-1]))


@st.composite
def alignments(draw):
    def units(prefix):
        kinds = draw(st.lists(st.sampled_from(list(alignment.SUFFIXES)), min_size=1, max_size=6))
        return [Fact(id=f"{prefix}{n}", text="x", category=kind) for n, kind in enumerate(kinds)]

    gold, said = units("R"), units("S")
    cited = st.lists(st.sampled_from([unit.id for unit in said]), min_size=1)
    statuses = st.sampled_from(["matched", "missing", "contradicted"])
    matches = [
        alignment.Match(id=unit.id, quote="x", spec_units=draw(cited), status=draw(statuses))
        for unit in gold
    ]
    return matches, gold, said


@seeded
@given(alignments())
def test_shares_stay_in_range_and_repeating_a_point_changes_none(case):
    matches, gold, said = case

    def shares(matches, said, repeats=()):
        aligned = alignment.Alignment(reference=matches, repeats=repeats)
        metrics = alignment.score(aligned, gold, said).metrics
        return {k: v for k, v in metrics.items() if k.startswith(("precision", "recall", "f1"))}

    once = shares(matches, said)
    assert all(0 <= share <= 1 for share in once.values())
    low, high = sorted([once["precision"], once["recall"]])
    assert low - 1e-9 <= once["f1"] <= high + 1e-9
    again = said[0].model_copy(update={"id": "again"})
    citing = [
        match.model_copy(update={"spec_units": [*match.spec_units, "again"]})
        if "S0" in match.spec_units
        else match
        for match in matches
    ]
    assert shares(citing, [*said, again], [alignment.Repeat(id="again", same_as="S0")]) == once


ITEMS = tuple(Item(id=f"Q{n}", question="?", options=("x", "y")) for n in (1, 2))
BRIEF = Brief(kind="preferences", request="", checklist=ITEMS)


@seeded
@given(
    TEXT | st.dictionaries(st.sampled_from(["Q1", "q2", "Q3"]), JSON | st.just("B")).map(json.dumps)
)
def test_a_sheet_is_refused_or_comes_out_whole_and_clean(spec):
    with suppress(Refusal):
        sheet = json.loads(accepted := accept_sheet(BRIEF, spec, True))
        assert list(sheet) == ["Q1", "Q2"]
        assert set(sheet.values()) <= {"A", "B"}
        assert accept_sheet(BRIEF, accepted, True) == accepted


@seeded
@given(st.lists(TEXT, min_size=9, max_size=9), TEXT)
def test_nine_sections_with_any_text_are_accepted_and_none_of_it_is_lost(texts, noise):
    sections = {name: f"Word {text}" for name, text in zip(SECTIONS, texts, strict=True)}
    stored = accept_sections(BRIEF, json.dumps(sections), True)
    assert all(text in stored for text in sections.values())
    assert isinstance(accept_sections(BRIEF, noise, False), str)


@seeded
@given(
    st.dictionaries(TEXT, TEXT, min_size=1), st.sampled_from(["{}", "```json\n{}\n```", "Sure: {}"])
)
def test_json_is_read_back_whatever_its_strings_hold(value, wrapping):
    assert read_json(wrapping.format(json.dumps(value)), TypeAdapter(dict[str, str])) == value


@seeded
@given(TEXT.filter(lambda text: "<" not in text), st.dictionaries(TEXT, TEXT))
def test_reasoning_is_parted_from_any_reply(thought, value):
    reply = json.dumps(value)
    assert split_reasoning(f"<think>{thought}</think>{reply}") == (reply, thought.strip())


@seeded
@given(
    st.sampled_from(list(ADAPTERS)),
    st.sampled_from(["result", "assistant", "error", "system"]),
    st.data(),
)
def test_no_line_of_a_clis_output_is_taken_for_a_forbidden_tool_or_crashes(cli, kind, data):
    fields = st.sampled_from(["message", "usage", "stats", "part", "item", "error", "subtype"])
    event = {"type": kind, **data.draw(st.dictionaries(fields, JSON, max_size=3))}
    output = ParsedOutput()
    for line in (json.dumps(event), data.draw(TEXT)):
        ADAPTERS[cli].parse_line(line, output)
    assert ADAPTERS[cli].tool_use(output)[0] == []


@seeded
@given(TEXT)
def test_the_exact_judge_reads_any_spec_and_finds_only_what_is_there(spec):
    fact = Fact(id="a", text="Keep 45 days.", category="user_specified", evidence=("45 & day",))
    key = RequirementsKey(persona="", requirement="", units=(fact,))
    assert score_exact(key, spec).metrics["recall"] <= ("45" in spec)


@seeded
@given(st.text(min_size=1), st.integers(4, 30))
def test_pages_add_up_to_the_text(text, max_bytes):
    read = ""
    while len(read) < len(text):
        part = page(text, len(read), "here", max_bytes).split("\n[Cut at")[0]
        assert 0 < len(part.encode()) <= max_bytes
        read += part
    assert read == text


@seeded
@given(TEXT, st.integers(1, 20))
def test_replies_are_within_their_limits_and_safe_to_print(text, words):
    assert len(shortened(text, words).split()) <= words
    reply = capped("Q1: B.", text * 50, Person(id="p", traits={"engagement": "passive"}))
    assert reply.startswith("Q1: B.")
    assert len(reply.split()) <= 40
    assert not set(printable(text)) & set("\x1b\r\x07\x9b")


def test_a_spend_log_cut_off_at_any_byte_loses_only_that_entry(tmp_path):
    file = tmp_path / "spend.jsonl"
    call = Call(role="agent", model="m", prompt=Prompt(messages=()), cost_usd=1.25)
    SpendLog(file).add("arm", call)
    entry = file.read_bytes()
    for cut in range(len(entry)):
        file.write_bytes(entry + entry[:cut])
        SpendLog(file).add("arm", call)
        assert SpendLog(file).total() == 2.5
