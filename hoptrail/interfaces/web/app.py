"""The application: the API under /api, and the web app's files."""

from __future__ import annotations

import mimetypes
import sys
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from hoptrail.api.knowledge_base import KnowledgeBase
from hoptrail.core.errors import BusyError, GraphError, HoptrailError, ModelError
from hoptrail.core.usage import Budget
from hoptrail.interfaces.listening import in_a_url, is_loopback, listen, server_for, token_in
from hoptrail.interfaces.web.guard import Guard, Tokens, new_token
from hoptrail.interfaces.web.jobs import Jobs
from hoptrail.interfaces.web.routes import analysis, ask, documents, entities, reviews, session
from hoptrail.interfaces.web.service import Service
from hoptrail.interfaces.web.uploads import Uploads

TOKEN_VARIABLES = ("HOPTRAIL_TOKEN", "HOPTRAIL_READ_TOKEN")
_STATUSES = {BusyError: 409, ModelError: 502, GraphError: 503}


def build_app(
    kb: KnowledgeBase, tokens: Tokens, budget: Budget, names: Collection[str] = (), *, is_shared: bool = False
) -> ASGIApp:
    service = Service(kb, tokens, budget, Uploads(kb.uploads_folder), Jobs(kb.erasure_mark))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        service.resume_uploads()
        yield
        service.jobs.close()

    app = FastAPI(
        title="hoptrail",
        version=version("hoptrail"),
        lifespan=lifespan,
        docs_url=None,  # these two pages load scripts from another host
        redoc_url=None,
        telemetry={"auto_configure": False, "exclude": lambda _: True},  # its spans have URLs, which hold quotes
    )
    app.state.service = service
    for routes in (session, documents, ask, entities, reviews, analysis):
        app.include_router(routes.router, prefix="/api", dependencies=[Depends(HTTPBearer())])
    app.add_exception_handler(HoptrailError, _refused)
    app.add_exception_handler(RequestValidationError, _invalid)
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it as plain text, which a browser will not run
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return Guard(app, tokens, [name.lower() for name in names], is_shared)


def _refused(_: Request, error: Exception) -> JSONResponse:
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)
    return JSONResponse({"detail": str(error)}, status)


def _invalid(_: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, RequestValidationError)
    causes = "; ".join(f"{one['loc'][-1]!a:.60}: {one['msg']}" for one in error.errors()[:10])
    return JSONResponse({"detail": f"The request is not valid. {causes}."}, 422)


def serve(kb: KnowledgeBase, host: str, port: int, budget: Budget, names: Collection[str] = ()) -> None:
    given = list(map(token_in, TOKEN_VARIABLES))
    tokens = Tokens(given[0] or new_token(), given[1] or new_token())
    kb.hosted_models()  # a model that is named wrongly fails now
    with listen(host, port) as listener:
        app = build_app(kb, tokens, budget, [host, *names], is_shared=not is_loopback(host))
        address = f"http://{in_a_url(host)}:{listener.getsockname()[1]}/"
        links = zip(("Open", "Read-only"), TOKEN_VARIABLES, given, (tokens.full, tokens.read), strict=True)
        for label, variable, own, token in links:
            # A browser sends no server what follows the #. A token that the user chose is never shown.
            link = f"{address} with the token in {variable}" if own else f"{address}#token={token}"
            print(f"{label}: {link}", file=sys.stderr, flush=True)
        with suppress(KeyboardInterrupt):  # which is how a server is stopped
            server_for(app).run([listener])
