"""What a route can ask for."""

import contextlib
import sqlite3
from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from basestation.store import frames
from basestation.store.database import connect
from node.errors import SparsefieldError


def _store(request: Request) -> Iterator[sqlite3.Connection]:
    with contextlib.closing(connect(request.app.state.store)) as db:
        yield db


Store = Annotated[sqlite3.Connection, Depends(_store)]


def _node_id(node: str, db: Store) -> int:
    try:
        return frames.node_id(db, node)
    except SparsefieldError as error:
        raise HTTPException(404, str(error)) from None


NodeId = Annotated[int, Depends(_node_id)]
