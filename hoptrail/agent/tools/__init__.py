"""The one set of tools over a knowledge base: for the agent's model, and for an MCP host.

A tool is a function of a `ToolContext`. Its docstring and its other parameters are what a model is told.
"""

from __future__ import annotations

from hoptrail.agent.tools import graph, leads, statements, text
from hoptrail.agent.tools.context import Result, ToolContext
from hoptrail.agent.tools.definition import Definition

__all__ = ["TOOLS", "Definition", "Result", "ToolContext"]

_FUNCTIONS = (
    *(text.search, text.read, text.outline, text.documents, text.define, text.calculate, statements.figures),
    *(graph.entity, graph.neighbours, graph.paths, graph.owners, graph.schema, graph.cypher),
    *(leads.investigate, leads.themes),
)
TOOLS = {function.__name__: Definition(function) for function in _FUNCTIONS}
