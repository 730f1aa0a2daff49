"""What every group of methods works with."""

from __future__ import annotations

import threading

from hoptrail.agent.protocol import Reasoner
from hoptrail.agent.runs import Runner
from hoptrail.api.connection import Connection
from hoptrail.models.chat.roles import Models


class Base:
    _connection: Connection
    _runner: Runner
    _local: Reasoner
    _latest: threading.local
    _extractor: Models | None
