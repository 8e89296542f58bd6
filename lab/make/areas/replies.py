"""Defines the reply schemas of the AREAs-Lab pipeline. Field names follow the published dataset."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from askfirst.lab.make.step import Text

Difficulty = Literal["Medium", "High"]
Score = Annotated[int, Field(ge=1, le=5)]


class Metadata(BaseModel):
    domain: Text
    languages: list[Text]
    primary_data_type: Text
    description: Text


class Column(BaseModel):
    column_name: str
    data_type: Text
    description: Text
    is_text: bool


class Logic(BaseModel):
    relationships: Text
    label_dynamics: Text
    potential_bottlenecks: Text


class Analysis(BaseModel):
    dataset_metadata: Metadata
    schema_analysis: list[Column] = Field(min_length=1)
    structural_logic: Logic


class Quote(BaseModel):
    column: str
    value: Text


class Feature(BaseModel):
    slot_type: Literal[
        "Structural",
        "Semantic_Conflict",
        "Semantic_Jargon",
        "Anomaly",
        "Style",
        "Logical_Flow",
        "Temporal",
    ]
    feature: Text
    description: Text
    examples: list[Quote] = Field(min_length=1)
    explanation: Text
    cognitive_complexity: int = Field(ge=1, le=10)


class Features(BaseModel):
    features: list[Feature] = Field(min_length=1)


class Competencies(BaseModel):
    proficiencies: list[Text]
    limitations: list[Text]


class Idea(BaseModel):
    task_name: Text
    description: Text


class Persona(BaseModel):
    role: Text
    competency_matrix: Competencies
    business_motivation: Text
    workflow_friction: Text
    potential_tasks: list[Idea] = Field(min_length=2, max_length=2)


class Personas(BaseModel):
    personas: list[Persona]


class Assignment(BaseModel):
    task_name: Text
    task_requirement: Text
    data_columns: list[str] = Field(min_length=1)
    data_values: list[Quote] = Field(min_length=1)
    data_features: Text
    dataset_alignment_explanation: Text
    hidden_answers: list[Text] = Field(min_length=4)
    elevator_pitch_summary: Text
    deep_dive_summary: Text


class Scores(BaseModel):
    role_schema_alignment: Score
    task_feasibility: Score
    task_significance: Score
    persona_consistency: Score
    reasoning_depth: Score
    empirical_grounding: Score


class Verdict(BaseModel):
    judgement: Text
    scores: Scores
    improvement_suggestion: str
