import pytest

from askfirst.core.questions import find_questions

FEE = "What is the late fee?"
FORMAT = "Which format do you want?"
COURTESIES = [
    "Ready for the next one?",
    "Thanks, that clears up the format, shall we move on?",
    "Hi Dario, do you have a minute?",
    "Mind if I ask a couple more questions?",
    "**Can I ask you something?**",
    "Got it. Still with me?",
    "Does that make sense?",
    "Sound good?",
    "How does that sound?",
    "Is there anything else I should know?",
    "What else?",
    "Did I miss anything?",
    "Let me know if you need anything else.",
    "Could you answer these?",
]


def found(message):
    return [(question.text, *question.options) for question in find_questions(message)]


@pytest.mark.parametrize("courtesy", COURTESIES)
def test_a_courtesy_is_no_question(courtesy):
    assert found(courtesy) == []
    assert found(f"{courtesy} {FEE} {courtesy}") == [(FEE,)]


@pytest.mark.parametrize(
    "question",
    [
        "When should it be ready?",
        "Can I ask what the fee is?",
        "Is that right?",
        "Is a PDF okay?",
        "If a row is bad, should I continue?",
        "Who else?",
        "Would you like me to leave out test orders?",
        "Tell me the cut-off.",
        "Please confirm the cut-off.",
        'What does "N/A?" mean in `a ? b : c`?',
        "Is it 7.5 kg, i.e. one sack?",
        "谁会看这张表\uff1f",
    ],
)
def test_a_question_is_found_whole_among_statements(question):
    assert found(f"I read the rows.\n{question} Thank you.") == [(question,)]


@pytest.mark.parametrize(
    "options",
    [
        " JSON? CSV? Plain text?",
        "\n- JSON?\n- CSV?\n- Plain text?",
        "\n\n1. JSON?\n2. CSV?\n3. Plain text?",
        "\nA. JSON?\nB. CSV?\nC. Plain text?",
        "\n**A)** JSON?\n**B)** CSV?\n**C)** Plain text?",
        "\nOption 1: JSON?\nOption 2: CSV?\nOption 3: Plain text?",
        " (a) JSON? (b) CSV? (c) Plain text?",
        "\r\nJSON?\r\nCSV?\r\nPlain text?",
    ],
)
def test_options_belong_to_their_question(options):
    message = f"{FORMAT}{options}\n{FEE}"
    assert found(message) == [(FORMAT, "JSON?", "CSV?", "Plain text?"), (FEE,)]
    assert message[: find_questions(message)[0].end] == FORMAT + options


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            f"1. {FORMAT}\n   - JSON\n   - CSV\n2. {FEE}\n3. Is it weekly?",
            [(FORMAT, "JSON", "CSV"), (FEE,), ("Is it weekly?",)],
        ),
        (f"{FORMAT}\n- {FEE}\n- Is it weekly?", [(FORMAT,), (FEE,), ("Is it weekly?",)]),
        (
            "What about doubles?\na) Should I drop them?\nb) Should I keep them?",
            [("What about doubles?", "Should I drop them?", "Should I keep them?")],
        ),
        ("Is it daily? Or should it be weekly?", [("Is it daily?", "Or should it be weekly?")]),
        (f"{FEE} And the deadline?", [(FEE,), ("And the deadline?",)]),
        (
            "I see two options:\n- JSON\n- CSV\nWhich do you prefer?",
            [("I see two options:", "JSON", "CSV")],
        ),
        ("I added these options:\n- --json\n- --csv", []),
        ("Audience? Format? Length?", [("Audience?",), ("Format?",), ("Length?",)]),
        (
            "Quel format voulez-vous ? JSON ? CSV ?",
            [("Quel format voulez-vous ?", "JSON ?", "CSV ?")],
        ),
        ("Qui le lit ? Quel est le prix ?", [("Qui le lit ?",), ("Quel est le prix ?",)]),
        ("Done:\n```\nwhy?\n```\nSee http://a.example/?q=1 too. ???", []),
        ("", []),
    ],
)
def test_a_message_is_split_into_its_questions(message, expected):
    assert found(message) == expected
