"""The API for nodes."""

from fastapi import APIRouter, HTTPException, Response

from basestation.kinds import KINDS
from basestation.store.overview import NodeOverview, overview
from basestation.web.dependencies import NodeId, Store

router = APIRouter(prefix="/api/nodes", tags=["nodes"])


@router.get("")
def list_nodes(db: Store) -> list[NodeOverview]:
    return overview(db)


@router.get("/{node}/latest.png", response_class=Response)
def latest_picture(node_id: NodeId, db: Store) -> Response:
    """The node's newest picture or tomogram."""
    for (kind,) in db.execute("SELECT kind FROM memories WHERE node_id = ?", (node_id,)).fetchall():
        if png := KINDS[kind].latest_png(db, node_id):
            return Response(png, media_type="image/png", headers={"Cache-Control": "no-cache"})
    raise HTTPException(404, "this node has no picture yet")
