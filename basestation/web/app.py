"""The web application. Each module of routes has a `router`."""

from pathlib import Path

from fastapi import FastAPI

from basestation.config import Config
from basestation.vitals import Vitals
from basestation.web import health, nodes, page
from basestation.web.access import Access


def make_app(store: Path, config: Config, vitals: Vitals) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(title="sparsefield", docs_url=None, redoc_url=None)
    app.state.store, app.state.config, app.state.vitals = store, config, vitals
    app.add_middleware(Access, password=config.station.http.password)
    for module in (health, nodes, page):
        app.include_router(module.router)
    return app
