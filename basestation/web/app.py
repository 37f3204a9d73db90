"""The web application. Each module of routes has a `router`, and `page` is plain files."""

import importlib.metadata
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.types import Scope

from basestation.config import Config
from basestation.support.vitals import Vitals
from basestation.web import (
    alerts,
    calibrations,
    canopy,
    crop,
    health,
    nodes,
    orders,
    pictures,
    record,
    regions,
    sensors,
    trial,
)
from basestation.web.access import Access
from node.errors import SparsefieldError

_SUMMARY = "Times are Unix seconds. An error's `detail` says what was wrong."
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'self'",
    "Cache-Control": "no-cache",
}


def make_app(store: Path, config: Config, vitals: Vitals) -> FastAPI:
    app = FastAPIOffline(
        title="sparsefield",
        summary=_SUMMARY,
        version=importlib.metadata.version("sparsefield"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.state.store, app.state.config, app.state.vitals = store, config, vitals
    app.add_middleware(Access, password=config.station.http.password)
    app.add_exception_handler(SparsefieldError, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse_form)
    app.add_exception_handler(HTTPException, _refuse_plainly)
    for module in (
        nodes,
        alerts,
        pictures,
        crop,
        regions,
        canopy,
        record,
        trial,
        orders,
        sensors,
        calibrations,
        health,
    ):
        app.include_router(module.router)
    app.mount("/", _Page(directory=Path(__file__).with_name("page"), html=True))
    return app


def _refuse(request: Request, error: Exception) -> Response:
    return _refuse_plainly(request, HTTPException(400, str(error)))


def _refuse_plainly(request: Request, error: Exception) -> Response:
    """Someone who has followed a link gets a sentence, and a program JSON."""
    assert isinstance(error, HTTPException)
    if "text/html" in request.headers.get("accept", ""):
        return PlainTextResponse(f"Sorry: {error.detail}.", error.status_code, error.headers)
    return JSONResponse({"detail": error.detail}, error.status_code, error.headers)


def _refuse_form(_: Request, error: Exception) -> JSONResponse:
    """FastAPI's own answer repeats the input, and fails if that is NaN."""
    assert isinstance(error, RequestValidationError)
    faults = [{key: each[key] for key in ("loc", "msg", "type")} for each in error.errors()]
    return JSONResponse({"detail": faults}, 422)


class _Page(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_PAGE_HEADERS)
        return response
