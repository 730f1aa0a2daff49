"""What a model says about what it has read: its grades, its answer, and the checker's rulings."""

from __future__ import annotations

from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from hoptrail.core.answers import Verdict

# Structured output cannot enforce a range.
Share = Annotated[float, Field(allow_inf_nan=False), AfterValidator(lambda value: min(max(value, 0.0), 1.0))]
Texts = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class Cited(BaseModel):
    source: str
    quote: str


class HopGrade(BaseModel):
    hop: int
    verdict: Verdict
    reason: str
    finding: str = Field(default="", description="For keep: what the result establishes, with full names.")
    citations: list[Cited] = Field(default=[], description="For keep: the quotes that show it.")
    score: Share = Field(default=0.5, description="The chance, from 0 to 1, that the finding is right.")


class Grades(BaseModel):
    grades: list[HopGrade]
    gap: str = Field(default="", description="What is still missing.")


class DraftClaim(BaseModel):
    text: str
    citations: list[Cited]


class Draft(BaseModel):
    claims: list[DraftClaim]
    calculations: Texts = Field(default=[], description="Expressions behind figures that are not quoted as they are.")
    answer: Texts = Field(
        description="The bare answer: one item, or one for each member of a list. Empty if unsettled."
    )
    gaps: Texts = Field(default=[], description="What the question asks and the sources do not establish.")
    confidence: Share = Field(description="The chance, from 0 to 1, that the answer is right.")


class Split(BaseModel):
    questions: list[str] = Field(min_length=1, max_length=8)


class Ruling(BaseModel):
    claim: int
    reason: str
    supported: bool


class SupportCheck(BaseModel):
    rulings: list[Ruling]
    answer_rests_on: list[int]
    reason: str
    answer_follows: bool
