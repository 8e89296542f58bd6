"""The files of a small release in the layout that we assume for SpecBench."""

import json

PEOPLE = ("ann", "bo", "cy")
ANSWERS = "projects/personal-website/answers/ann.json"
QUESTIONS = "projects/personal-website/questions.json"
TRAITS = {
    "experience": "beginner",
    "priorities": "low_cost",
    "engagement": "Highly engaged",
    "goal_clarity": "problem_first",
    "collaboration": "solo",
}
PERSONA = dict.fromkeys(("name", "occupation", "location", "backstory"), "text") | {
    "age": 30,
    "behavioral_notes": ["note"],
    "example_phrases": ["phrase"],
    "traits": TRAITS,
}


def sheet(*answers):
    rows = [{"id": f"Q{n}", "answer": a, "reason": "why"} for n, a in enumerate(answers, 1)]
    return {"answers": rows}


def questions(options=("w", "x", "y", "z")):
    rows = [{"id": f"Q{n}", "title": "T", "question": "Which?", "options": options} for n in "123"]
    return {"questions": rows}


def release(changes=None):
    files = {"README.md": "About", "projects/index.json": [], "runs/ours/1.json": {}}
    for who, letter in zip(PEOPLE, "BCD", strict=True):
        files[f"personas/{who}.json"] = PERSONA
        files[f"conversations/{who}_summary.md"] = f"{who} in short"
        files[f"conversations/{who}.json"] = {"messages": [{"role": "user", "content": "hi"}]}
        for project in ("edu-coding", "personal-website"):
            files[f"projects/{project}/questions.json"] = questions()
            files[f"projects/{project}/proposals/{who}.md"] = f"{who} proposes {project}"
            files[f"projects/{project}/requirements/{who}.md"] = f"{who} wants {project}"
            files[f"projects/{project}/answers/{who}.json"] = sheet(letter, "N", None)
    return {
        path: (content if isinstance(content, str) else json.dumps(content)).encode()
        for path, content in (files | (changes or {})).items()
        if content is not None
    }
