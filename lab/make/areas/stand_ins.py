"""Placeholder replies for rehearsals and dry runs of the AREAs-Lab pipeline.

They pass the same checks as real replies.
"""

from askfirst.core.text import bare_words
from askfirst.data.areas.quality_filter import DIMENSIONS
from askfirst.judges.atomic.units import Point, Points
from askfirst.lab.make.areas import replies

_BLANK = "A placeholder."
_PITCHES = ("This is a rehearsal.", "Only practice.")
_ANSWERS = ("violet headings", "weekly batches", "plain spreadsheets", "formal wording")

VERDICT = replies.Verdict(
    judgement=_BLANK,
    scores=replies.Scores(**dict.fromkeys(DIMENSIONS, 5)),
    improvement_suggestion="",
)


def analysis(quote: replies.Quote) -> replies.Analysis:
    return replies.Analysis(
        dataset_metadata=replies.Metadata(
            domain=_BLANK, languages=[], primary_data_type=_BLANK, description=_BLANK
        ),
        schema_analysis=[
            replies.Column(
                column_name=quote.column, data_type=_BLANK, description=_BLANK, is_text=True
            )
        ],
        structural_logic=replies.Logic(**dict.fromkeys(replies.Logic.model_fields, _BLANK)),
    )


def features(quote: replies.Quote) -> replies.Features:
    feature = replies.Feature(
        slot_type="Structural",
        feature=_BLANK,
        description=_BLANK,
        examples=[quote],
        explanation=_BLANK,
        cognitive_complexity=1,
    )
    return replies.Features(features=[feature])


def personas(count: int) -> replies.Personas:
    return replies.Personas(
        personas=[
            replies.Persona(
                role=f"Rehearsal persona {number}",
                competency_matrix=replies.Competencies(proficiencies=[], limitations=[]),
                business_motivation=_BLANK,
                workflow_friction=_BLANK,
                potential_tasks=[replies.Idea(task_name=_BLANK, description=_BLANK)] * 2,
            )
            for number in range(1, count + 1)
        ]
    )


def assignment(quote: replies.Quote, name: str) -> replies.Assignment:
    wishes = " ".join(f"Use {answer}." for answer in _ANSWERS)
    pitch = next(
        pitch for pitch in _PITCHES if bare_words(quote.value) not in bare_words(pitch).split()
    )
    return replies.Assignment(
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
