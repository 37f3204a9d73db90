"""What a route can ask for."""

import contextlib
import sqlite3
from collections.abc import Iterator
from typing import Annotated, NamedTuple

from fastapi import Depends, HTTPException, Query, Request

from basestation.config import Config
from basestation.store import nodes
from basestation.store.database import connect
from basestation.store.frames import horizon
from node.errors import SparsefieldError

_LAST_MOMENT = 1e11

Moment = Annotated[float, Query(ge=0, le=_LAST_MOMENT, description="Unix seconds")]
Count = Annotated[int, Query(ge=1, le=10_000, description="At most this many, evenly spread")]


class _Span(NamedTuple):
    since: float
    until: float


def _store(request: Request) -> Iterator[sqlite3.Connection]:
    with contextlib.closing(connect(request.app.state.store)) as db:
        yield db


async def _config(request: Request) -> Config:
    return request.app.state.config


Store = Annotated[sqlite3.Connection, Depends(_store)]
Settings = Annotated[Config, Depends(_config)]


def _node_id(node: str, db: Store) -> int:
    try:
        return nodes.node_id(db, node)
    except SparsefieldError as error:
        raise HTTPException(404, str(error)) from None


NodeId = Annotated[int, Depends(_node_id)]


def _span(node_id: NodeId, db: Store, since: Moment = 0, until: Moment = _LAST_MOMENT) -> _Span:
    """Unless it is given an end, it ends with the node's present."""
    return _Span(since, horizon(db, node_id) if until == _LAST_MOMENT else until)


Span = Annotated[_Span, Depends(_span)]
