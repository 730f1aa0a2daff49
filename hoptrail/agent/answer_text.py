"""An answer in words, with [1] markers for its citations."""

from __future__ import annotations

from collections.abc import Sequence

from hoptrail.core.answers import Calculation, Lead
from hoptrail.core.passages import Citation

Support = tuple[str, str, Sequence[Citation]]  # a goal (none for a written claim), what was found, and the evidence
WEAK_EVIDENCE = "The evidence for it is weak."


def compose_text(
    short: str | list[str] | None,
    support: Sequence[Support],
    citations: Sequence[Citation],
    gaps: Sequence[str],
    calculations: Sequence[Calculation] = (),
    leads: Sequence[Lead] = (),
) -> str:
    def markers(cited: Sequence[Citation]) -> str:
        return "".join(f"[{number}]" for number in sorted({citations.index(one) + 1 for one in cited}))

    steps = [" ".join(filter(None, ("-", goal, finding, markers(cited)))) for goal, finding, cited in support]
    if short is None:
        lines = describe_leads(leads) or ["No answer was found."]
        lines += ["What did hold:", *steps] if steps else []
    else:
        bare = short if isinstance(short, str) else ("\n" if any(len(one) > 80 for one in short) else "; ").join(short)
        lines = [bare if len(citations) > 12 and len(steps) > 1 else f"{bare} {markers(citations)}"]
        lines += steps if len(steps) > 1 or any(not goal for goal, _, _ in support) else []
    lines += [
        f"Calculated: {one.expression} = {one.value:,.10g} {markers(one.citations)}".strip() for one in calculations
    ]
    return "\n".join([*lines, *(f"Gap: {gap}" for gap in gaps)])


def describe_leads(leads: Sequence[Lead]) -> list[str]:
    """A line for each. Their quotes are not among the answer's citations, so they have no markers."""
    labels = ["Not established. Closest evidence:", *["- Another lead:"] * len(leads)]
    return [f"{label} {lead.text.rstrip('.')}. {lead.reason}" for label, lead in zip(labels, leads, strict=False)]
