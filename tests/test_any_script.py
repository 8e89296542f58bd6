"""Quotations and word limits in scripts other than Latin."""

from pathlib import Path

import pytest
from cases import BAKERY, python_agent, stored
from fake_models import threaded_model

from askfirst.core.types.event import Asked, Refused, only


def quoting(quote):
    """A judge that finds the third reference unit in this quotation."""

    def reply(request):
        if request["messages"][0]["content"].startswith("Split"):
            return {"units": [{"text": "Bake more.", "category": "user_specified"}]}
        match = {"quote": quote, "spec_units": ["S1"], "status": "matched"}
        missing = {"quote": "", "spec_units": [], "status": "missing"}
        verdicts = [{"id": f"R{n}", **(match if n == 3 else missing)} for n in range(1, 12)]
        return {"reference": verdicts, "repeats": []}

    return threaded_model(reply)


@pytest.mark.parametrize(
    ("spec", "quote", "accepted"),
    [
        ("每天要多烤百分之七的面包。", "多烤百分之七", True),
        ("每天要多烤7%的面包。", "多烤 7%", True),
        ("毎日パンを七パーセント多く焼きます。", "七パーセント多く", True),
        ("อบขนมปังเพิ่มร้อยละเจ็ดทุกวัน", "เพิ่มร้อยละเจ็ด", True),
        ("매일 7퍼센트를 더 굽습니다.", "매일 7퍼센트", True),
        ("ويخبز سَبْعة بالمئة زيادة", "يخبز سبعة بالمئة", True),
        ("रोज़ सात प्रतिशत अधिक पकाएँ।", "सात प्रतिशत अधिक", True),
        ("Пеките на семь процентов больше.", "на семь Процентов", True),
        ("每天要多烤百分之七的面包。", "多烤百分之八", False),
        ("每天要多烤17个面包。", "7个面包", False),
        ("रोज़ सात प्रतिशत अधिक पकाएँ।", "सौत प्रतिशत", False),
        ("Order unsliced bread.", "sliced bread", False),
    ],
)
def test_a_judge_may_quote_what_the_spec_holds_and_nothing_else(askfirst, spec, quote, accepted):
    Path("spec.md").write_text(spec)
    with quoting(quote) as judge:
        done = askfirst(f"judge {BAKERY} --spec spec.md --judge {judge.name} --out run")
    assert done.code == (0 if accepted else 1), done.err
    assert (stored()[0].metrics or {}).get("recall") == (1 / 11 if accepted else None)


@pytest.mark.parametrize(
    ("phrase", "most_characters"),
    [
        ("每天要多烤一些面包", 70),
        ("每天要多烤一些面包。", 80),
        ("まいにちパンをやきます", 70),
        ("อบขนมทุกวัน", 180),
        ("빵을 더 굽습니다 ", 120),
        ("bake more ", 175),
    ],
)
def test_a_passive_persona_is_cut_to_35_words(askfirst, phrase, most_characters):
    long = phrase * (680 // len(phrase))
    agent = python_agent("await tools.ask_user('How much?')\nawait tools.submit_spec('Bake.')")
    with threaded_model([{"basis": "", "support": "supported", "reply": long, "told": []}]) as user:
        done = askfirst(
            f"run {BAKERY} --agent {agent} --user-model {user.name} --style passive --out run"
        )
    assert done.code == 0, done.err
    [asked] = only(Asked, stored()[0].events)
    kept = asked.reply.text.removesuffix("...")
    assert long.startswith(kept)
    assert most_characters / 2 < len(kept) <= most_characters


@pytest.mark.parametrize("phrase", ["每天要多烤一些面包。", "อบขนมปังเพิ่มทุกวัน"])
def test_a_spec_s_word_limit_holds(askfirst, phrase):
    agent = python_agent(
        f"await tools.submit_spec({phrase * 5!r}, final=False)\n"
        f"await tools.submit_spec({phrase * 30!r})"
    )
    askfirst(f"run {BAKERY} --agent {agent} --words 50 --out run")
    [episode] = stored()
    [refused] = only(Refused, episode.events)
    assert "the limit is 50" in refused.reason
    assert episode.spec == phrase * 5
