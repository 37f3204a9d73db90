"""What a route can ask for."""

import contextlib
import math
import sqlite3
from collections.abc import Iterator
from typing import Annotated

from fastapi import Body, Depends, HTTPException, Path, Query, Request

from basestation.config import Config
from basestation.store import nodes
from basestation.store.database import connect
from basestation.store.frames import horizon
from basestation.support import times
from node.errors import SparsefieldError

_LAST_MOMENT = 1e11

Moment = Annotated[float, Query(ge=0, le=_LAST_MOMENT, description="Unix seconds")]
Time = Annotated[float, Body(ge=0, le=_LAST_MOMENT, description="Unix seconds")]
Id = Annotated[int, Path(ge=0, lt=2**63)]
Count = Annotated[int, Query(ge=1, le=10_000, description="At most this many, evenly spread")]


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


def _nodes(
    db: Store,
    node: Annotated[list[str] | None, Query(description="Only these; all by default")] = None,
) -> list[str] | None:
    """An unknown name is refused before a download begins."""
    nodes.nodes_and_kinds(db, node)
    return node


def _any_span(since: Moment = 0, until: Moment = _LAST_MOMENT) -> times.Span:
    return times.Span(since or -math.inf, math.inf if until == _LAST_MOMENT else until)


Nodes = Annotated[list[str] | None, Depends(_nodes)]
AnySpan = Annotated[times.Span, Depends(_any_span)]


def _span(node_id: NodeId, db: Store, span: AnySpan) -> times.Span:
    """Unless it is given an end, it ends with the node's present."""
    return times.Span(
        max(0, span.since), horizon(db, node_id) if span.until == math.inf else span.until
    )


Span = Annotated[times.Span, Depends(_span)]
