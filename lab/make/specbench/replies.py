"""Defines the reply schemas of the SpecBench pipeline."""

from typing import Literal

from pydantic import BaseModel, Field

from askfirst.lab.make.step import Text


class Question(BaseModel):
    title: Text
    question: Text
    options: list[Text] = Field(min_length=4, max_length=4)


class Questions(BaseModel):
    questions: list[Question]


class Character(BaseModel):
    name: Text
    age: int = Field(ge=16, le=100)
    occupation: Text
    location: Text
    backstory: Text
    behavioral_notes: list[Text] = Field(min_length=1)
    example_phrases: list[Text] = Field(min_length=1)


class Characters(BaseModel):
    personas: list[Character]


class Exchange(BaseModel):
    user: Text
    assistant: Text


class History(BaseModel):
    exchanges: list[Exchange] = Field(min_length=6)

    @property
    def transcript(self) -> str:
        return "".join(f"User: {it.user}\nAssistant: {it.assistant}\n" for it in self.exchanges)


class Prose(BaseModel):
    text: Text


class Answer(BaseModel):
    id: str
    reason: Text
    answer: Literal["A", "B", "C", "D", "N"]


class Answers(BaseModel):
    answers: list[Answer]


class Section(BaseModel):
    section: str
    want: Text
    do_not_want: Text


class Requirements(BaseModel):
    sections: list[Section]
