"""Detects the columns that survey tools add to an export, such as progress or duration."""

import re
from typing import NamedTuple

from askfirst.data.survey.cells import match_key
from askfirst.data.survey.headers import IMPORT_ID
from askfirst.data.survey.table import SurveyTable

_ADDED = "it was added by the survey tool"
_WRITE_IN = "it holds what people typed under 'Other'"


class _Tool(NamedTuple):
    """Patterns for a column's name, in lower case and without spaces, hyphens or underscores."""

    always: str
    """Names that only the tool writes. One of them identifies its export."""
    in_its_export: str = "(?!)"
    """Names that could head a question in any other file."""
    together: tuple[str, ...] = ()
    """Names that identify its export only if they all occur."""


_TOOLS = {
    "Qualtrics": _Tool(
        r"duration\(inseconds\)|distributionchannel|recipient(firstname|lastname|email)"
        r"|external(data)?reference|location(latitude|longitude|accuracy)|responseset|recordeddate",
        r"status|responsetype|progress|finished|userlanguage|sc\d+|.*displayorder.*"
        r"|q(recaptcha|relevantid|ballotbox|duplicate|totalduration).*"
        r"|.*(firstclick|lastclick|pagesubmit|clickcount)"
        r"|.*metainfo(browser|version|operatingsystem|resolution)",
        ("progress", "finished", "userlanguage|responsetype|responseid|ipaddress"),
    ),
    "SurveyMonkey": _Tool(r"collector(id|name)|customdata\d*", r"language"),
    "LimeSurvey": _Tool(
        r"lastpage(seen)?|startlanguage|letzteseite|startsprache|dernièrepage|languededépart"
        r"|últimapágina|(lenguaje|idioma)inicial|ultimapagina|linguainiziale|laatstepagina"
        r"|starttaal",
        r"seed|completed|token|accesscode|refurl|referr?erurl|ipaddr|quotaexit|interviewtime|totaltime"
        r"|(group|question)time(:.*|\d+)|\w*\dtime|zufalls(geber)?startwert|gesamtzeit"
        r"|(gruppen|fragen)zeit:.*|têtedesérie|semilla|semente|.*\[(other|sonstiges|autre|otro)\]",
    ),
    "Typeform": _Tool(
        r"networkid|(start|stage|submit)date\(utc\)",
        r"responsetype|tags|ending|score|winningoutcomeid|utm(source|medium|campaign|term|content)",
    ),
    "Alchemer": _Tool(
        r"legacycomments",
        r"status|language|sessionid|referer|useragent|tags|longitude|latitude",
        ("timestarted", "datesubmitted"),
    ),
    "KoboToolbox": _Tool(r"validationstatus", r"status|submittedby|version|index|tags|deviceid"),
    "REDCap": _Tool(r"redcap.*|survey(identifier|timestamp)", r"complete\?|\w+complete"),
    "Microsoft Forms": _Tool(r"completiontime|lastmodifiedtime"),
    "Microsoft Forms quiz": _Tool(r"quizfeedback", r"totalpoints|(points|feedback):.*"),
    "Google Forms quiz": _Tool(r".+\[score\]", r"totalscore|.+\[feedback\]"),
}
_OTHER_BOX = re.compile(r".* - (other \(please [^)]*\):?|other.* - text)")


def metadata_columns(table: SurveyTable) -> dict[int, str]:
    """The reason to leave out each such column, by its index."""
    names = [{key for name in column for key in _keys(name)} for column in table.names]

    def named(pattern: str) -> set[int]:
        return {n for n, keys in enumerate(names) if any(re.fullmatch(pattern, k) for k in keys)}

    added = _not_qualtrics_questions(table) | _quiz_scores(table)
    for tool in _TOOLS.values():
        certain = named(tool.always)
        if certain or (tool.together and all(map(named, tool.together))):
            added |= certain | named(tool.in_its_export)
    if any(len(column) > 2 and "StartDate" in column for column in table.names):
        added |= named(_TOOLS["Qualtrics"].in_its_export)
    # Whatever its wording, a column with a code such as Q3 is a question.
    added -= {n for n, column in enumerate(table.names) if re.fullmatch(r"Q\d+", column[1])}
    write_ins = [
        n for n, text in enumerate(table.headings) if _OTHER_BOX.fullmatch(match_key(text))
    ]
    return dict.fromkeys(added, _ADDED) | dict.fromkeys(write_ins, _WRITE_IN)


def _keys(name: str) -> set[str]:
    """LimeSurvey may write a column's code before its name: `lastpage. Last page`."""
    text = re.sub(r"^(points|feedback) - ", r"\1:", match_key(name))
    return {re.sub(r"[ _-]", "", each) for each in (text, re.sub(r"^\w+(\. |---)", "", text))}


def _not_qualtrics_questions(table: SurveyTable) -> set[int]:
    """In the import ids, only questions have a QID. `_DO` is the order in which one was shown."""
    ids = {
        n: found[1]
        for n, column in enumerate(table.names)
        if (found := IMPORT_ID.match(column[-1]))
    }
    questions = {n for n, id in ids.items() if "QID" in id and not id.endswith(("_DO", "_GROUP"))}
    return ids.keys() - questions if questions else set()


def _quiz_scores(table: SurveyTable) -> set[int]:
    """Google Forms writes a quiz's result as `3 / 5`."""
    return {
        n
        for n, heading in enumerate(table.headings)
        if match_key(heading) in ("score", "total score")
        and all(re.fullmatch(r"([\d.]+ / \d+)?", row[n]) for row in table.rows.values())
    }
