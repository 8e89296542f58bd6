"""The HTML report, as Chromium shows it."""

import os
import shutil
from itertools import combinations
from math import dist
from pathlib import Path

import pytest
from checklists import CHECKLIST_GROUPS, play_checklist
from playwright.sync_api import expect, sync_playwright

from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.call import Call, Prompt
from askfirst.core.types.ending import NO_SUBMISSION
from askfirst.core.types.episode import Process
from askfirst.core.types.event import (
    Asked,
    Inspected,
    Question,
    Refused,
    Reply,
    Said,
    Submitted,
    Told,
)
from askfirst.core.types.score import Diagnosis, Finding, Score, Verdict
from askfirst.reports.render.html import transcripts, write_page
from askfirst.reports.report import report

pytestmark = pytest.mark.slow

OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
MARKUP = "</script><!--<script>\"'><img src=x onerror=document.title=1> &amp; ?#% 名"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        skip = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    """Opens a page, which may then neither ask for anything else nor raise an error."""
    page = browser.new_page(offline=True)
    problems = []
    page.on("request", lambda r: r.is_navigation_request() or problems.append(r.url))
    page.on("pageerror", lambda error: problems.append(error))

    def open_file(path):
        page.goto(Path(path).resolve().as_uri())
        return page

    yield open_file
    page.close()
    assert problems == []


def written(*folders, baseline=()):
    write_page(report(folders, baseline), folders, Path("report.html"))
    return "report.html"


def costing(dollars):
    call = Call(role="agent", model="m", prompt=Prompt(messages=()), cost_usd=dollars)
    return {"calls": (call,)}


def test_the_demo_ends_with_a_page_that_leads_by_keyboard_to_a_verdict(askfirst, visit):
    assert "runs/demo/report.html" in askfirst("demo").out.splitlines()[-1]
    page = visit("runs/demo/report.html")
    expect(page.locator(".contents")).to_contain_text("questionnaire leads on recall")
    expect(page.locator(".findings").first).to_contain_text("questionnaire beats silent on recall")
    expect(page.locator(".rehearsal, .notice")).to_have_count(0)
    page.get_by_role("link", name="questionnaire").first.press("Enter")
    expect(page.get_by_role("heading", name="Episodes")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.type("bakery")
    expect(page.locator("#rows tr")).to_have_count(1)
    page.locator("#rows a").press("Enter")
    expect(page.locator(".talk")).to_contain_text("Who will use")
    page.reload()
    quotation = page.locator(".verdicts li:has(.matched) blockquote").first.inner_text()
    assert quotation in "".join(page.locator(".spec mark").all_inner_texts())
    page.go_back()
    expect(page.get_by_label("Search")).to_have_value("bakery")


def test_markup_from_agents_and_datasets_stays_text(store, visit):
    events = (
        Asked(
            question=Question(text=MARKUP, options=(MARKUP,), item=MARKUP),
            thought=MARKUP,
            reply=Reply(text=MARKUP, revealed=(MARKUP,)),
        ),
        Inspected(arguments={}, rows=(1,), result=MARKUP),
        Refused(tool=MARKUP, arguments={}, reason=MARKUP),
        Submitted(spec=MARKUP, final=True),
    )
    played = {"events": events, "request": MARKUP, "cause": MARKUP}
    names = {"suite": MARKUP, "agent": MARKUP, "task": MARKUP + "{}", "judges": (MARKUP,)}
    folder = store("run", [1], episode=played, tags=lambda n: {MARKUP: MARKUP}, **names)
    (episode,) = folder.episodes()
    finding = Finding(id=MARKUP, text=MARKUP, status="matched", quote="<img src=x")
    score = Score(metrics={"f1": 1}, findings=(finding,), reasons={"f1": MARKUP})
    verdicts = (Verdict(judge=MARKUP, score=score),)
    judging = episode.judgings[0].model_copy(update={"verdicts": verdicts})
    folder.save(episode.model_copy(update={"judgings": (judging,)}))

    page = visit(written(folder))
    page.get_by_role("link", name=MARKUP).click()
    page.locator("#rows a").click()
    for part in (".spec", ".agent > .text", ".talk > li:not(.agent) pre", ".verdicts p.text"):
        expect(page.locator(part)).to_have_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)
    assert page.title() == f"{MARKUP}0 · run · askfirst"


def test_a_conversation_shows_each_message_once_and_as_text(store, visit):
    events = (
        Said(text=f"{MARKUP}\nWho reads it? When is it due?"),
        Submitted(spec="The draft.", final=False, from_message=True),
        Asked(question=Question(text="Who reads it?"), reply=Reply(text="Oksana.")),
        Asked(question=Question(text="Is it due at noon?"), reply=Reply(text="At five.")),
        Told(text="No more.", about="questions"),
        Said(text="The sheet."),
        Submitted(spec="The sheet.", final=True, from_message=True),
    )
    page = visit(written(store("run", [1], conversation=True, episode={"events": events})))
    page.get_by_role("link", name="a (conversation)").click()
    page.locator("#rows a").click()
    expect(page.locator(".talk > li")).to_have_text(
        [
            "UserHelp.",
            f"Agent{events[0].text}",
            'Counted as question 1: "Who reads it?"',
            "UserOksana.",
            "Agent, question 2Is it due at noon?",
            "UserAt five.",
            "UserNo more.",
            "Its last message is the spec below",
        ]
    )
    expect(page.locator(".spec")).to_have_text("The sheet.")
    expect(page.locator("img")).to_have_count(0)


def test_a_question_that_nobody_heard_is_shown_as_text_with_advice(store, visit):
    process = Process(adapter="codex", said=(MARKUP, "How many days count as lost?"))
    played = {"processes": (process,), "ending": "stopped", "cause": NO_SUBMISSION}
    page = visit(written(store("run", [0], episode=played)))
    page.get_by_role("link", name="a", exact=True).click()
    page.locator("#rows a").click()
    expect(page.locator(".agent > .text")).to_have_text(list(process.said))
    expect(page.locator("#episode")).to_contain_text("--conversation")
    expect(page.locator("img")).to_have_count(0)


def test_the_policy_would_stop_markup_that_slipped_through(store, visit):
    file = Path(written(store("run", [1])))
    slipped = "<script>document.title=1</script><button id=x onclick=document.title=2>x</button>"
    file.write_text(file.read_text().replace("<main>", f"<main>{slipped}"))
    page = visit(file)
    page.click("#x")
    assert page.title() == "run · askfirst"


def test_charts_put_each_arm_where_its_figures_say(store, visit):
    diagnosis = Diagnosis(bins={"a": "guessed"} | dict.fromkeys("bcd", "never_asked"), known=())
    store("run", [0.25] * 2, turns=0, episode=costing(0.1))
    store("run", [1, 1], turns=10, episode=costing(0.5), judging={"diagnosis": diagnosis})
    folder = store("run", [0.5] * 2, turns=4, agent="unpriced", episode=costing(None))
    page = visit(written(folder))

    def places(title):
        markers = page.locator("figure", has_text=title).locator("circle").all()
        return {(each.get_attribute("cx"), each.get_attribute("cy")) for each in markers}

    best = ("100.00%", "0.00%")
    assert places("by turns") == {("0.00%", "75.00%"), ("40.00%", "50.00%"), best}
    assert places("against cost") == {("20.00%", "75.00%"), best}
    expect(page.get_by_text("the cost is unknown: unpriced")).to_be_visible()
    expect(page.locator(".bins .never_asked rect")).to_have_attribute("width", "75.00%")


@pytest.mark.parametrize("width", [390, 1200])
def test_no_marker_hides_another_and_none_reads_as_a_figure(store, visit, width):
    for agent in "abcd":
        for turns in (10, 2):
            folder = store("run", [0.5, 0.52], agent=agent, turns=turns, episode=costing(0.1))
    page = visit(written(folder))
    page.set_viewport_size({"width": width, "height": 700})
    expect(page.locator(".plot")).to_have_count(2)
    for plot in page.locator(".plot").all():
        assert sorted(plot.locator(".marker text").all_text_contents()) == list("ABCDEFGH")
        boxes = [each.bounding_box() for each in plot.locator(".marker circle").all()]
        corners = [(box["x"], box["y"]) for box in boxes]
        assert min(dist(*pair) for pair in combinations(corners, 2)) >= 20
        stems = plot.locator(".stem line").all()
        assert stems
        assert all(float(s.get_attribute("x1")) == float(s.get_attribute("x2")) for s in stems)


@pytest.mark.parametrize("width", [390, 700, 1200])
def test_a_long_name_and_its_score_are_both_in_view(store, visit, width):
    for size in ("small", "large"):
        model = f"openai/Meta_Llama_3_{size}_Instruct_Turbo@https://inference.example.com/openai/v1"
        folder = store("run", [0.2, 0.6, 0.4] * 4, model=model)
    page = visit(written(folder))
    page.set_viewport_size({"width": width, "height": 700})
    for summary in page.locator(".tables summary").all():
        summary.click()
    parts = ".leaderboard tbody a, .score b" + (", #results tbody td" if width == 390 else "")
    for part in page.locator(parts).all():
        box = part.bounding_box()
        assert box["x"] + box["width"] <= width - 20
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_ceiling_stands_under_its_own_heading(store, visit):
    store("run", [0.1, 0.2])
    page = visit(written(store("run", [1, 1], full_information=True)))
    rows = page.locator(".leaderboard tbody tr")
    expect(rows).to_contain_text(["0.15", "Ceilings, not ranked", "a (full information)"])


def test_episodes_are_filtered_and_a_failure_never_sorts_as_a_score(store, visit):
    page = visit(written(store("run", ["failed", 0.9, 0, "unscored", 0.4])))
    page.get_by_role("link", name="Episodes").click()
    page.get_by_label("Order").select_option("low")
    expect(page.locator("#rows a")).to_have_text(["t2", "t4", "t1", "t0", "t3"])
    page.get_by_label("Show").select_option("failed")
    expect(page.locator("#rows a")).to_have_text(["t0"])


def test_a_rehearsal_is_marked_in_every_view_and_a_result_beside_it_is_not(store, visit):
    page = visit(written(store("real", [0.5]), store("free", [1], rehearsal=True)))
    assert page.title().startswith("REHEARSAL")
    expect(page.locator("#suite-1 .rehearsal")).to_have_count(0)
    expect(page.locator("#suite-2 .card:not(:has(.rehearsal))")).to_have_count(0)
    page.locator("#suite-2 .leaderboard a").click()
    page.locator("#rows tr:has(.rehearsal) a").click()
    expect(page.locator("#episode h1")).to_contain_text("REHEARSAL")


def test_a_large_run_reads_only_the_transcripts_it_shows_and_says_so(store, visit, monkeypatch):
    store("run", [0.5] * 60, agent="one")
    folder = store("run", [0.7] * 60, agent="two")
    results, read, opened = report([folder]), RunFolder._read, []
    monkeypatch.setattr(transcripts, "MAX_TRANSCRIPTS", 4)
    monkeypatch.setattr(RunFolder, "_read", lambda *call: opened.append(call) or read(*call))
    write_page(results, [folder], Path("report.html"))
    assert len(opened) == 4

    page = visit("report.html")
    expect(page.locator("#results .notice")).to_contain_text("transcripts of 4 of 120 episodes")
    page.get_by_role("link", name="Episodes").click()
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("#rows tr")).to_have_count(120)
    page.locator("#rows tr", has_text="no transcript").first.get_by_role("link").click()
    expect(page.locator("#episode")).to_contain_text("This transcript was left out")
    page.go_back()
    page.get_by_label("Show").select_option("transcript")
    expect(page.locator("#rows tr")).to_have_count(4)
    assert len(set(page.locator("#rows a").all_inner_texts())) == 2


def test_an_outsize_transcript_does_not_crowd_out_the_others(store, monkeypatch):
    store("run", [1], agent="a", episode={"request": "word " * 10_000})
    folder = store("run", [1], agent="b")
    monkeypatch.setattr(transcripts, "MAX_BYTES", 20_000)
    assert "transcripts of 1 of" in Path(written(folder)).read_text()


@pytest.mark.parametrize("scores", [[None], ["failed", "void"], ["unscored"]])
def test_a_run_without_a_score_still_has_a_page(store, visit, scores):
    page = visit(written(store("run", scores)))
    expect(page.locator(".leaderboard tbody")).to_contain_text(f"0/{len(scores)}")


def test_a_regression_is_in_plain_sight(store, visit):
    before, now = store("before", [0.9, 0.8, 0.85] * 3), store("now", [0.2, 0.2, 0.1] * 3)
    expect(
        visit(written(now, baseline=[before])).get_by_text("REGRESSION", exact=True)
    ).to_be_visible()


@pytest.mark.parametrize("metric", ["errors", "scored", MARKUP])
def test_a_plugins_metrics_are_on_the_leaderboard_the_list_and_the_transcript(
    store_plugin, visit, metric
):
    scales = {metric: {"better": "lower"}, "tone": {}}
    store_plugin("run", [{metric: 0.0007, "tone": 1234567}] * 2, scales, agent="sloppy")
    folder = store_plugin("run", [{metric: 0.0002, "tone": 5}] * 2, scales, agent="careful")
    page = visit(written(folder))
    expect(page.locator(".leaderboard tbody a")).to_have_text(["careful", "sloppy"])
    expect(page.locator(".leaderboard .score b")).to_have_text(["0.00020", "0.00070"])
    expect(page.locator(".leaderboard tbody tr").first).to_contain_text("2/2")
    expect(page.get_by_role("cell", name="1234567.00")).to_be_visible()
    page.get_by_role("link", name="sloppy").click()
    expect(page.locator("#rows tr").first).to_contain_text(f"0.00070{metric} (lower is better)")
    page.locator("#rows a").first.click()
    expect(page.locator(".metrics")).to_contain_text(f"{metric}0.0007 (lower is better)")
    expect(page.locator(".metrics")).to_contain_text("tone1234567")
    expect(page.locator("img")).to_have_count(0)


def test_it_fits_a_phone_and_follows_the_theme(store, visit):
    page = visit(written(store("run", [0.2, 0.6], task="long" * 30 + "{}", agent="wide" * 20)))
    page.set_viewport_size({"width": 360, "height": 700})
    for link in (".leaderboard a", "#rows a", ".brand"):
        page.locator(link).first.click()
        page.locator(link).first.wait_for(state="visible" if link == ".brand" else "hidden")
        assert page.evaluate("document.documentElement.scrollWidth") == 360

    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.get_by_role("button", name="light and dark").click()
    assert background() == light


def scrolled(page):
    return page.evaluate("Math.round(scrollY)")


def expect_scrolled(page, top):
    """The browser may restore the position a moment after the page is shown."""
    for _ in range(100):
        if scrolled(page) == top:
            break
        page.wait_for_timeout(50)
    assert scrolled(page) == top


@pytest.mark.parametrize("search", ["", "starter"])
def test_the_list_keeps_its_filters_rows_and_scroll_position(store, visit, search):
    page = visit(written(store("run", [0.5] * 250, suite="starter")))
    page.get_by_role("link", name="Episodes").click()
    page.get_by_label("Search").fill(search)
    page.get_by_role("button", name="Show more").click()
    link = page.get_by_role("link", name="t150", exact=True)
    link.scroll_into_view_if_needed()
    top = scrolled(page)
    assert top > 5000

    def expect_the_same_place():
        expect(page.locator("#rows tr:visible")).to_have_count(200)
        expect(page.get_by_label("Search")).to_have_value(search)
        expect_scrolled(page, top)

    page.reload()
    expect_the_same_place()
    link.click()
    expect_scrolled(page, 0)
    page.go_back()
    expect_the_same_place()
    page.go_forward()
    page.reload()
    page.get_by_role("link", name="← Episodes").click()
    expect_the_same_place()
    expect(link).to_be_focused()
    page.get_by_role("link", name="Results").dispatch_event("click")
    page.get_by_role("link", name="Episodes").click()
    expect_the_same_place()


def test_a_switch_of_arm_and_back_and_forward_keep_the_scroll_position(store, visit):
    long = {"request": "A line.\n" * 200}
    store("run", [0], agent="one", episode=long)
    page = visit(written(store("run", [1], agent="two", episode=long)))
    page.get_by_role("link", name="Episodes").click()
    page.locator("#rows a").first.click()
    page.evaluate("scrollTo(0, 40)")
    page.get_by_role("link", name="two 1.00").click()
    expect(page.get_by_role("link", name="two 1.00")).to_be_focused()
    expect_scrolled(page, 40)
    page.evaluate("scrollTo(0, 900)")
    page.go_back()
    expect(page.locator("#arms [aria-current]")).to_have_text("one 0.00")
    expect_scrolled(page, 40)
    page.go_forward()
    expect_scrolled(page, 900)


def test_the_search_finds_arms_suites_and_statuses_and_can_be_cleared(store, visit):
    store("run", [1, "failed", "unscored"], suite="bakery", agent="careful", model="openai/big")
    page = visit(written(store("run", [1], suite="library", agent="hasty")))
    page.get_by_role("link", name="Episodes").click()
    clear = page.get_by_role("button", name="Clear filters")
    expect(clear).to_be_hidden()
    found = {"Careful": 3, "big": 3, "library": 1, "failed": 1, "scored": 2, "hasty failed": 0}
    for words, count in found.items():
        page.get_by_label("Search").fill(words)
        expect(page.get_by_role("status")).to_have_text(f"{count} of 4 episodes")
    page.get_by_role("combobox", name="Arm").select_option("hasty")
    clear.click()
    page.reload()
    expect(page.locator("#rows tr")).to_have_count(4)


def test_turns_sort_as_numbers_and_every_repeat_and_arm_can_be_reached(store, visit):
    for turns, repeats in ((10, 1), (2, 3), (5, 1)):
        folder = store("run", [turns / 10], turns=turns, repeats=repeats)
    page = visit(written(folder))
    page.get_by_role("link", name="Episodes").click()
    arms = ["a turns=2", "a turns=5", "a turns=10"]
    expect(page.locator("[name=arm] option")).to_have_text(["All", *arms])
    repeats = [f"a turns=2, repeat {repeat}" for repeat in range(3)]
    expect(page.locator("#rows th + td")).to_have_text([*repeats, *arms[1:]])
    page.locator("#rows a").first.click()
    page.get_by_role("link", name="repeat 2").click()
    expect(page.locator("#episode .lede")).to_contain_text(repeats[2])
    expect(page.locator("#arms span")).to_have_text(arms)
    expect(page.locator("#episode")).to_contain_text("how many questions the agent may ask")


def test_a_checklist_is_in_words_and_stands_beside_another_arm(askfirst, visit):
    play_checklist(askfirst, "silent")
    page = visit(written(RunFolder(Path("run"))))
    page.get_by_role("link", name="mistaken.py").first.click()
    page.locator("#rows a").click()
    expect(page.locator("#episode h3")).to_contain_text(CHECKLIST_GROUPS)
    expect(page.locator(".items li").first).to_have_text(
        "wrongWhich colour? Q1UserB. BlueAgentA. Red"
    )
    expect(page.locator(".items li").last).to_have_text("Which font?Q5 · no preference")

    page.get_by_label("Side by side with").select_option("silent")
    page.reload()
    left, right = (each.bounding_box() for each in page.locator(".columns > div").all())
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] <= right["x"]
    expect(page.locator(".differences h2")).to_have_text("The two differ on 1 of 4 verdicts")
    expect(page.locator(".differences tbody tr > *")).to_have_text(
        ["Which size? Q2", "right", "wrong"]
    )
    page.locator("#arms a", has_text="silent").click()
    expect(page.locator(".differences td")).to_have_text(["wrong", "right"])


def test_ratings_of_a_long_named_model_are_out_of_five_and_in_view_on_a_phone(store, visit):
    score = Score(metrics={"overall": 3.4, "coverage": 3}, reasons={"coverage": "2 gaps."})
    for name in ("Qwen3CoderInstruct" * 4, "small"):
        model = f"openai/{name}@http://localhost:8000/inference/v1"
        folder = store("run", [3.4], kind="drafting", metric="overall", model=model)
    for episode in list(folder.episodes()):
        verdicts = (Verdict(judge="j", score=score),)
        judging = episode.judgings[0].model_copy(update={"verdicts": verdicts})
        folder.save(episode.model_copy(update={"judgings": (judging,)}))
    page = visit(written(folder))
    page.set_viewport_size({"width": 390, "height": 1200})

    def expect_in_view(selector):
        expect(page.locator(selector).first).to_contain_text("3.40 of 5")
        expect(page.locator(selector).first).to_be_in_viewport(ratio=0.99)
        assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.get_by_role("link", name="Episodes").click()
    expect_in_view("#rows td.figure")
    page.locator("#rows a").first.click()
    expect_in_view("#arms b")
    expect(page.locator(".rating").last.locator("> *")).to_have_text(
        ["coverage: 3 of 5", "2 gaps."]
    )
    page.get_by_label("Side by side with").select_option(index=1)
    expect_in_view(".columns h2 b")


def test_on_a_phone_the_verdict_is_first_and_both_runs_of_a_lost_fact_are_in_view(askfirst, visit):
    old, new = "a-baseline-with-a-very-long-folder-name", "tonight"
    askfirst(f"run --suite starter --agent questionnaire --out {old}")
    askfirst(f"run --suite starter --agent silent --out {new}")
    askfirst(f"report {new} --baseline {old} --html report.html")
    page = visit("report.html")
    page.set_viewport_size({"width": 390, "height": 800})
    expect(page.locator(".baseline-check li")).to_contain_text("fell from")
    expect(page.locator(".baseline-check li")).to_be_in_viewport(ratio=1)
    row = page.locator(".run-changes tbody tr").first
    row.scroll_into_view_if_needed()
    expect(row.locator("td")).to_have_text(["met", "not met"])
    label = "cell => getComputedStyle(cell, '::before').content"
    assert old in row.locator("td").first.evaluate(label)
    expect(row.locator("td").last).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_search_finds_an_episode_by_the_leaderboards_word_for_its_ending(store, visit):
    store("run", [1, 1])
    crash = {"ending": "stopped", "cause": "The agent raised KeyError."}
    page = visit(written(store("run", [0], agent="hasty", episode=crash)))
    expect(page.locator(".leaderboard table")).to_contain_text("1 crashed")
    page.get_by_role("link", name="Episodes").click()
    page.get_by_label("Search").fill("crashed")
    expect(page.get_by_role("status")).to_have_text("1 of 3 episodes")


def test_a_pair_says_what_only_the_winner_had_and_how_far_its_lead_holds(store, visit):
    two_projects = {"tags": lambda n: {"project": f"p{n % 2}"}}
    store("run", [0.1] * 16, **two_projects)
    page = visit(written(store("run", [0.15, 0.9] * 8, agent="b", priors=True, **two_projects)))
    pair = page.locator(".findings li")
    expect(pair).to_contain_text("b (priors) beats a on f1, but perhaps only on these tasks.")
    expect(pair).to_contain_text("Only b (priors) had priors.")
