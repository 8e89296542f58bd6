"""What `show` and `judge --spec` print of checklists and ratings."""

import re
import shutil
from pathlib import Path

from cases import BAKERY, ROOT
from checklists import CHECKLIST_GROUPS, play_checklist

from askfirst.core.storage.run_folder import RunFolder


def test_a_checklist_is_in_words_with_the_wrong_items_first(askfirst):
    play_checklist(askfirst)
    shown = askfirst("show run").out
    assert "2 of 4 predicted right, 2 wrong. The user has no preference on 1 more." in shown
    assert re.findall(r"^((?:Wrong|Right|No pref).*: \d+)\.", shown, re.M) == CHECKLIST_GROUPS
    assert "  Q1: Which colour?\n    user:  B. Blue\n    agent: A. Red\n" in shown
    assert "  Q2: Which size?\n    both:  B. Large\n" in shown
    assert "not scored.\n  Q5: Which font?\n" in shown


def test_contradicted_means_what_it_does_in_the_bins_and_the_findings_are_kept(askfirst):
    play_checklist(askfirst, "silent")
    shown = askfirst("show run --agent silent").out.partition("To run it afresh")[0]
    assert "Wrong, never asked: 3." in shown
    assert "contradicted" not in shown
    (silent,) = (each for each in RunFolder(Path("run")).episodes() if each.arm.agent == "silent")
    (judging,) = silent.judgings
    assert "contradicted" not in judging.diagnosis.bins.values()
    assert [each.status for each in judging.scores["exact"].findings].count("contradicted") == 3


def test_without_the_stored_task_a_checklist_is_shown_by_titles_and_letters(askfirst):
    play_checklist(askfirst)
    shutil.rmtree("run/tasks")
    assert "  Q1: Style: colour\n    user:  B\n    agent: A\n" in askfirst("show run").out


def test_a_sheet_that_was_written_elsewhere_is_in_words_too(askfirst):
    play_checklist(askfirst)
    Path("sheet.json").write_text('{"Q1": "B", "Q2": "B", "Q3": "B", "Q4": "B", "Q5": "B"}')
    done = askfirst("judge --spec sheet.json --suite cards --task card/ana")
    assert "  Q4: Which paper?\n    user:  A. Matt\n    agent: B. Gloss\n" in done.out, done.err


def test_a_released_runs_checklist_and_ratings_are_in_words(askfirst):
    for kind in ("preferences", "drafting"):
        shutil.copytree(ROOT / "tests/surface/0.1.0" / kind / "run", kind)
    assert re.search(r"\?\n    user:  [A-D]\. \w", askfirst("show preferences").out)
    assert re.search(r"\n  coverage: \d of 5\n    \w", askfirst("show drafting").out)


def test_arms_are_shown_in_the_order_of_their_turns(askfirst):
    assert askfirst(f"run {BAKERY} --agent silent --turns 10,2,5 --out run").code == 0
    shown = askfirst("show run bakery-orders").out
    assert re.findall(r"silent, (\d+) questions", shown) == ["2", "5", "10"]
