"""Replies for rehearsals and dry runs. They pass the same checks as real ones."""

from askfirst.core.text import bare_words
from askfirst.data.areas.validation import DIMENSIONS
from askfirst.judges.atomic.units import Point, Points
from askfirst.lab.make.areas import forms

_BLANK = "A placeholder."
_PITCHES = ("This is a rehearsal.", "Only practice.")
_ANSWERS = ("violet headings", "weekly batches", "plain spreadsheets", "formal wording")

VERDICT = forms.Verdict(
    judgement=_BLANK, scores=forms.Scores(**dict.fromkeys(DIMENSIONS, 5)), improvement_suggestion=""
)


def analysis(quote: forms.Quote) -> forms.Analysis:
    return forms.Analysis(
        dataset_metadata=forms.Metadata(
            domain=_BLANK, languages=[], primary_data_type=_BLANK, description=_BLANK
        ),
        schema_analysis=[
            forms.Column(
                column_name=quote.column, data_type=_BLANK, description=_BLANK, is_text=True
            )
        ],
        structural_logic=forms.Logic(**dict.fromkeys(forms.Logic.model_fields, _BLANK)),
    )


def features(quote: forms.Quote) -> forms.Features:
    feature = forms.Feature(
        slot_type="Structural",
        feature=_BLANK,
        description=_BLANK,
        examples=[quote],
        explanation=_BLANK,
        cognitive_complexity=1,
    )
    return forms.Features(features=[feature])


def personas(count: int) -> forms.Personas:
    return forms.Personas(
        personas=[
            forms.Persona(
                role=f"Rehearsal persona {number}",
                competency_matrix=forms.Competencies(proficiencies=[], limitations=[]),
                business_motivation=_BLANK,
                workflow_friction=_BLANK,
                potential_tasks=[forms.Idea(task_name=_BLANK, description=_BLANK)] * 2,
            )
            for number in range(1, count + 1)
        ]
    )


def assignment(quote: forms.Quote, name: str) -> forms.Assignment:
    wishes = " ".join(f"Use {answer}." for answer in _ANSWERS)
    pitch = next(
        pitch for pitch in _PITCHES if bare_words(quote.value) not in bare_words(pitch).split()
    )
    return forms.Assignment(
        task_name=name,
        task_requirement=f"{name}. {wishes} Mind rows that hold {quote.value} somewhere.",
        data_columns=[quote.column],
        data_values=[quote],
        data_features=_BLANK,
        dataset_alignment_explanation=_BLANK,
        hidden_answers=list(_ANSWERS),
        elevator_pitch_summary=pitch,
        deep_dive_summary=pitch,
    )


def units(requirement: str) -> Points:
    return Points(units=[Point(text=requirement, category="user_specified")])
