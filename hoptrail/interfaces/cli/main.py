"""The command line. Results go to stdout, progress to stderr, and a user's error is one line."""

from __future__ import annotations

import atexit
import gc
import sys
import warnings
from types import ModuleType

import typer

from hoptrail.core.errors import HoptrailError
from hoptrail.interfaces.cli import analyse, ask, audit, contracts, figures, ingest, inspect, memory, serve

app = typer.Typer(
    help="Answer multi-hop questions over your documents, with a quote for every hop.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (ingest, ask, inspect, audit, analyse, figures, contracts, memory, serve):
    app.add_typer(group.app)


def main() -> None:
    # A console that is not UTF-8 must not turn a quote into a crash.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    warnings.formatwarning = lambda message, *_, **__: f"hoptrail: warning: {message}\n"
    # Loading the libraries makes a million lasting objects, which the collector would go over again and again.
    gc.set_threshold(100_000, 20, 100)
    atexit.register(gc.freeze)
    _skip_spacy_commands()
    try:
        app()
    except HoptrailError as error:
        print("hoptrail: " + " ".join(str(error).split()), file=sys.stderr)
        sys.exit(1)
    except (KeyboardInterrupt, SystemExit) as stop:
        if isinstance(stop, SystemExit) and stop.code != 130:  # which is how Typer passes on a Ctrl-C
            raise
        print("hoptrail: Interrupted. What was committed is kept: run the command again to finish.", file=sys.stderr)
        sys.exit(130)


def _skip_spacy_commands() -> None:
    """For `spacy.info` alone, spaCy imports its whole command line and two HTTP clients: a tenth of a cold `ask`."""
    stand_in = ModuleType("spacy.cli.info")
    vars(stand_in)["info"] = None
    sys.modules.setdefault(stand_in.__name__, stand_in)
