"""Replies for a fake model that plays agent, persona and judge, by the schema it is sent.

A reply depends on the request alone. `tests/surface` holds runs that were made with these
replies, so add new ones and leave the existing ones as they are.
"""

import json
import re
import zlib

SECTIONS = (
    "project_overview core_features non_functional_requirements technical_decisions "
    "user_experience out_of_scope success_metrics milestones_and_priorities constraints"
)
SPEC = "Bake 7 percent extra. Print one sheet a day."


def any_role(request):
    output = request.get("response_format", {}).get("json_schema", {})
    fields = " ".join(output.get("schema", {}).get("properties", ()))
    text = "\n".join(message["content"] for message in request["messages"])
    draw = zlib.crc32(text.encode())

    def ids(pattern):
        return list(dict.fromkeys(re.findall(pattern, text, re.MULTILINE)))

    match fields.split():
        case []:
            return SPEC
        case ["thought", "question"]:
            return {"thought": "Ask.", "question": f"What about case {draw % 100}?"}
        case ["thought", "tool", *_]:
            return _action(request, ids(r"^(Q\d+)\. "), draw)
        case ["basis", "support", *_]:
            return {"basis": "None.", "support": "unsupported", "reply": "No view.", "told": []}
        case ["basis", "options", *_]:
            return {"basis": "None.", "options": ["B"], "remark": "That one.", "revealed": []}
        case ["units"]:
            return {"units": [{"text": s, "category": "user_specified"} for s in SPEC.split(". ")]}
        case ["reference", "repeats"] if "An earlier reply covered a longer list" in text:
            return {"reference": [_verdict(id, False) for id in ids(r"^(R\d+):")], "repeats": []}
        case ["reference", "repeats"]:
            verdicts = [_verdict(id, draw >> n & 1) for n, id in enumerate(ids(r"^(R\d+):"))]
            return {"reference": verdicts, "repeats": []}
        case ["coverage", *_] as dimensions:
            return {d: {"reason": "So.", "score": 1 + (draw >> len(d)) % 5} for d in dimensions}
        case ["wants", "dont_wants"]:
            return {"wants": ["A daily sheet", "A blog"], "dont_wants": ["Adverts"]}
        case ["items"]:
            listed = ids(r"^([WD]\d+):")
            return {
                "items": [{"id": i, "quote": "one sheet", "included": i == "W1"} for i in listed]
            }
    raise AssertionError(f"No reply is written for a schema with the fields {fields}.")


def _action(request, checklist, draw):
    if not any(message["role"] == "assistant" for message in request["messages"]):
        return {"tool": "ask_user", "question": "Which?", "options": ["W", "X", "Y", "Z"]}
    sheet = {id: "ABCD"[(draw >> n % 24) % 4] for n, id in enumerate(checklist)}
    return {
        "tool": "submit_spec",
        "spec": json.dumps(sheet or dict.fromkeys(SECTIONS.split(), SPEC)),
    }


def _verdict(id, matched):
    if matched:
        return {"id": id, "quote": "Bake 7 percent", "spec_units": ["S1"], "status": "matched"}
    return {"id": id, "quote": "", "spec_units": [], "status": "missing"}
