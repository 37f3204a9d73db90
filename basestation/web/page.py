"""The page at `/`: each node's latest picture."""

import html
import time
import urllib.parse

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from basestation.store.overview import NodeOverview, overview
from basestation.web.dependencies import Store

router = APIRouter(include_in_schema=False)

_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><title>sparsefield</title>
<meta name="viewport" content="width=device-width"><meta http-equiv="refresh" content="5">
<style>body{font-family:sans-serif}figure{display:inline-block;margin:8px}img{width:256px}</style>
<h1>sparsefield</h1>"""


@router.get("/")
def page(db: Store) -> HTMLResponse:
    return HTMLResponse(_HEAD + ("".join(map(_figure, overview(db))) or "<p>No node has sent yet."))


def _figure(node: NodeOverview) -> str:
    address = f"api/nodes/{urllib.parse.quote(node.name)}/latest.png"
    caption = f"{node.name}: {node.frames} frames, heard {time.time() - node.last_seen:.0f} s ago"
    return (
        f'<figure><img src="{address}" alt="no picture yet" loading="lazy">'
        f"<figcaption>{html.escape(caption)}<br>{html.escape(node.problem or '')}</figcaption>"
        "</figure>"
    )
