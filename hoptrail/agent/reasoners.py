"""Picks the reasoner that the user named."""

from __future__ import annotations

import os

from hoptrail.agent.external.registry import ToolRegistry
from hoptrail.agent.llm.reasoner import ModelReasoner
from hoptrail.agent.local.reasoner import LocalReasoner
from hoptrail.agent.protocol import Reasoner
from hoptrail.models.chat.options import ModelOptions
from hoptrail.models.chat.roles import Models


def choose_reasoner(
    choice: str | Reasoner | None, local: LocalReasoner, options: ModelOptions, tools: ToolRegistry
) -> Reasoner:
    choice = choice or os.environ.get("HOPTRAIL_REASONER") or "local"
    if not isinstance(choice, str):
        return choice
    return local if choice == "local" else ModelReasoner(Models(choice, options, "reasoner"), local, tools)
