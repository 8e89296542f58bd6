import json
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "benchmarks" / "cues.py"


def run(*labelled):
    lines = [{"task": "library-notices", "fact": f, "question": q} for f, q in labelled]
    Path("questions.jsonl").write_text("\n".join(map(json.dumps, lines)))
    command = [sys.executable, SCRIPT, "questions.jsonl"]
    return subprocess.run(command, capture_output=True, text=True)


def test_each_question_is_counted_as_right_wrong_or_no_view():
    fines = "Do you charge fines?"
    result = run(("fees", fines), ("fees", fines), ("language", fines), ("fees", "Why?"))
    assert " ".join(result.stdout.split()) == (
        "4 questions about a fact right fact 2 50.0% wrong fact 1 25.0% no view 1 25.0%"
    )


def test_a_misspelt_label_is_an_error_and_not_a_miss():
    result = run(("feez", "Do you charge fines?"))
    assert result.returncode == 2
    assert "Did you mean 'fees'?" in result.stderr
