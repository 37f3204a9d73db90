"""What a station tells its users, as plain values that two versions can be compared by."""

import contextlib
import csv
import hashlib
import io
import json
import sqlite3
import zipfile
from pathlib import PurePath

import numpy as np
from PIL import Image

# A decoder may change, so pictures that are made anew are held to the release's quality.
TOLERANCE_DB = 0.5


def losses(old, new, where=""):
    """Each value of `old` that `new` lacks or has changed. More keys in `new` are no loss."""
    if isinstance(old, dict) and isinstance(new, dict):
        gone = [f"{where}/{key} is gone" for key in old if key not in new]
        kept = [key for key in old if key in new]
        return gone + [
            loss for key in kept for loss in losses(old[key], new[key], f"{where}/{key}")
        ]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return losses(dict(enumerate(old)), dict(enumerate(new)), where)
    return [] if old == new else [f"{where} was {old!r:.200} and is {new!r:.200}"]


def content(name, data):
    match PurePath(name).suffix:
        case ".csv":
            return list(csv.DictReader(io.StringIO(data.decode())))
        case ".png":
            return _digest(np.asarray(Image.open(io.BytesIO(data)).convert("RGB")))
        case ".npy":
            return _digest(np.load(io.BytesIO(data)))
        case ".zip":
            archive = zipfile.ZipFile(io.BytesIO(data))
            return {each: content(each, archive.read(each)) for each in archive.namelist()}
    return json.loads(data)


def files(folder):
    paths = [path for path in folder.rglob("[!.]*.*") if path.is_file()]
    return {str(path.relative_to(folder)): content(path, path.read_bytes()) for path in paths}


def by_commands(version, data, out):
    version.run("sparsefield", "dump", "--data", data, "--out", out)
    status = version.json("sparsefield", "status", "--json", "--data", data)
    del status["store_bytes"], status["disk_free"]
    return {"dump": files(out), "status": status, "earlier": files(data / "earlier")}


def by_http(station):
    paths = ["/api/nodes", "/api/alerts", "/api/crop.csv", "/api/crop-daily.csv"]
    for node in station.json("/api/nodes"):
        base = f"/api/nodes/{node['name']}"
        own = ["", "/latest.png"]
        if node["kind"] == "capacitance":
            own += ["/tomogram", "/sensor-curve", "/calibrations"]
        elif node["kind"] == "pictures":
            pictures, regions = station.json(f"{base}/pictures"), station.json(f"{base}/regions")
            own += ["/pictures?dark=true", "/pictures.zip", "/regions"]
            own += [f"/pictures/{picture['frame']}.png" for picture in pictures]
            own += [f"/curve?region={region['name']}" for region in regions]
        paths += [base + each for each in own]
    return {path: content(path, station.request(path)) for path in paths}


def schemas(folder):
    """The columns, keys and indexes of each SQLite file under `folder`."""
    found = {}
    for path in folder.rglob("*.db"):
        with contextlib.closing(sqlite3.connect(path)) as db:
            found[str(path.relative_to(folder))] = {
                name: [
                    sorted(db.execute(f"SELECT {facts}(?)", [name]), key=str)
                    for facts in (
                        'name, type, "notnull", dflt_value, pk FROM pragma_table_xinfo',
                        '"table", "from", "to", on_delete FROM pragma_foreign_key_list',
                        "seqno, name FROM pragma_index_info",
                    )
                ]
                for (name,) in db.execute("SELECT name FROM sqlite_schema").fetchall()
            }
    return found


def psnr(truth, picture):
    return 10 * np.log10(255**2 / np.mean((np.asarray(truth, float) - np.asarray(picture)) ** 2))


def _digest(array):
    return f"{array.shape} {hashlib.sha256(array.astype(float).tobytes()).hexdigest()}"
