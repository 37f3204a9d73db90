"""Each node at a glance, for the page and for Home Assistant."""

import dataclasses
import datetime
import time
from sqlite3 import Connection
from typing import Any

from basestation.kinds import KINDS
from basestation.kinds.capacitance.curves import State, latest_state
from basestation.kinds.pictures import table
from basestation.kinds.pictures.crop.measurements import MEASUREMENTS, with_fields
from basestation.kinds.pictures.crop.readings import latest_usable
from basestation.kinds.pictures.crop.regions import whole_ids
from basestation.kinds.pictures.facts import PictureFacts, picture_facts
from basestation.store import traffic
from basestation.store.alerts import Trouble, open_troubles
from basestation.store.label_history import label_histories
from basestation.store.labels import SiteLabels
from basestation.store.nodes import nodes_and_kinds
from basestation.store.overview import NodeOverview, overview
from node.support.clock import DAY

_Figures: Any = with_fields(MEASUREMENTS, float | None)


@dataclasses.dataclass(frozen=True)
class CropNow(_Figures):
    """The latest usable reading of the whole picture."""

    captured: float


@dataclasses.dataclass(frozen=True)
class NodeSummary(NodeOverview):
    kind: str | None
    """`pictures` or `capacitance`, once a frame has come."""
    labels: dict[str, str]
    bytes_today: int
    loss: float | None
    """The share of the last 24 hours' packets that never came."""
    airtime: float | None
    """Seconds on a radio in the last 24 hours."""
    alerts: dict[str, str]
    """What is wrong, by kind of alert."""
    picture: PictureFacts | None
    crop: CropNow | None
    sensor: State | None


def summarise_nodes(db: Connection, site: SiteLabels, name: str | None = None) -> list[NodeSummary]:
    now, entries = time.time(), open_troubles(db)
    today = datetime.datetime.fromtimestamp(now, site.zone)
    midnight = datetime.datetime.combine(today, datetime.time(), today.tzinfo).timestamp()
    kinds = {id_: KINDS[kind].name for id_, _, kind in nodes_and_kinds(db)}
    found, labels = [], label_histories(db, site)
    for node in overview(db, name):
        day, latest = traffic.between(db, node.id, now - DAY, now), table.latest(db, node.id)
        picture = next(iter(picture_facts(db, node.id, [latest["id"]])), None) if latest else None
        found.append(
            NodeSummary(
                **vars(node),
                kind=kinds.get(node.id),
                labels=labels[node.name].of(),
                bytes_today=traffic.between(db, node.id, midnight, now).bytes,
                loss=day.loss,
                airtime=day.airtime,
                alerts=_by_kind(
                    [entry.trouble for entry in entries.get(node.id, []) if not entry.is_dismissed]
                ),
                picture=picture,
                crop=_crop_now(db, node.id, picture.captured) if picture else None,
                sensor=latest_state(db, node.id),
            )
        )
    return found


def _by_kind(troubles: list[Trouble]) -> dict[str, str]:
    return {t.kind: "; ".join(o.detail for o in troubles if o.kind == t.kind) for t in troubles}


def _crop_now(db: Connection, node_id: int, until: float) -> CropNow | None:
    if not len(latest := latest_usable(db, whole_ids(db, node_id), until - 2 * DAY, until)):
        return None
    figures: dict[str, Any] = {
        each.key: each.listed(latest, rounded=False)[0] for each in MEASUREMENTS
    }
    return CropNow(latest["captured"].item(), **figures)
