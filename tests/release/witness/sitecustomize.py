"""Python loads this into each process of a `Version`, its children included.

It notes where our packages come from, and each transaction that changes a database's schema.
"""

import importlib.machinery
import json
import os
import re
import sqlite3
import sys
from pathlib import Path

PACKAGES = ("node", "basestation", "export")


def note(file, **facts):
    with Path(os.environ["WITNESS_FOLDER"], file).open("a") as notes:
        notes.write(json.dumps(facts) + "\n")


class Imports:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in PACKAGES and (spec := importlib.machinery.PathFinder.find_spec(name)):
            is_child = "--multiprocessing-fork" in sys.orig_argv
            note("imports.jsonl", origin=spec.origin, child=is_child)


def traced_connect(database, *arguments, connect=sqlite3.connect, **options):
    transaction = []

    def trace(sql):
        words = re.findall(r"\w+|\S", re.sub(r"--.*", "", sql).rstrip("; \n"))
        if words[:1] == ["BEGIN"]:
            transaction.clear()
        elif words[:1] != ["COMMIT"]:
            transaction.append(" ".join(words))
        elif any(each.startswith(("CREATE", "ALTER", "DROP")) for each in transaction):
            note("schema.jsonl", database=str(Path(database).resolve()), statements=transaction)

    db = connect(database, *arguments, **options)
    db.set_trace_callback(trace)
    return db


sys.meta_path.insert(0, Imports)
sqlite3.connect = traced_connect
