"""`/healthz` and Prometheus `/metrics`."""

from collections.abc import Iterator

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from basestation.store.overview import overview
from basestation.web.dependencies import Store
from node.support.sqlite import used_bytes

router = APIRouter(tags=["health"])

_NODE_GAUGES = {
    "last_seen": ("last_seen_timestamp_seconds", "When the node was last heard"),
    "frames": ("frames", "Frames received"),
    "bytes": ("packet_bytes", "Bytes of packets received"),
    "queued": ("queued_frames", "Frames waiting to be solved"),
    "failed": ("failed_frames", "Frames that could not be solved"),
    "spool_frames": ("spool_frames", "Frames waiting on the node"),
    "thinned": ("thinned_frames", "Frames that the node left out for room or airtime"),
    "failures": ("capture_failures", "Captures that failed"),
    "disk_free": ("disk_free_bytes", "Room on the node's disk"),
    "voltage": ("supply_volts", "The node's supply"),
}


@router.get("/healthz", responses={503: {"description": "Frames cannot be taken in"}})
def health(request: Request) -> JSONResponse:
    problems = request.app.state.vitals.problems()
    return JSONResponse({"ok": not problems, "problems": problems}, 503 if problems else 200)


@router.get("/metrics", response_class=Response)
def metrics(request: Request, db: Store) -> Response:
    text = generate_latest(request.app.state.vitals.registry) + generate_latest(_Stored(db))
    return Response(text, media_type=CONTENT_TYPE_LATEST)


class _Stored(Collector):
    def __init__(self, db: Store) -> None:
        self._db = db

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield GaugeMetricFamily(
            "sparsefield_store_bytes", "Size of the store", used_bytes(self._db)
        )
        nodes = [vars(node) | vars(node.heartbeat) for node in overview(self._db)]
        for field, (name, meaning) in _NODE_GAUGES.items():
            family = GaugeMetricFamily(f"sparsefield_node_{name}", meaning, labels=["node"])
            for node in nodes:
                if node[field] is not None:
                    family.add_metric([node["name"]], node[field])
            yield family
