"""Labels as a table that a spreadsheet can edit: a row for each node and region."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Iterator, Mapping
from sqlite3 import Connection

from basestation.kinds.pictures.crop.columns import TAKEN
from basestation.kinds.pictures.crop.regions import list_regions
from basestation.store.label_history import Changes, label_histories, label_names
from basestation.store.labels import SCALE, WHOLE_NODE, check_label
from basestation.store.nodes import nodes_and_kinds
from basestation.support.spreadsheets import END, DecimalMark, as_typed, text_cells
from node.crop import FRAME
from node.errors import SparsefieldError

MAX_SHEET_BYTES, MAX_LABELS, MAX_LETTERS = 4_000_000, 100, 200

_HEADER = re.compile(r'(?:^|[,;\t]) {0,9}"?node(?="? {0,9}(?:[,;\t]|$))', re.I | re.M)


def label_keys(db: Connection) -> dict[str, dict[str, str]]:
    """For each node: the key of each region by its name, after those of the node itself."""
    return {
        node: {WHOLE_NODE: WHOLE_NODE}
        | {region.name: region.key for region in list_regions(db, node_id) if region.key != FRAME}
        for node_id, node, _ in nodes_and_kinds(db)
    }


def write_sheet(db: Connection) -> Iterator[str]:
    """The latest labels. A region's row has only those of its own."""
    histories = label_histories(db)
    names = label_names(histories.values()) or ["treatment"]
    yield text_cells("node", "region", *names) + END
    for node, keys in label_keys(db).items():
        for region, key in keys.items():
            own = histories[node].periods[-1].get(key, {})
            yield text_cells(node, region, *(own.get(name, "") for name in names)) + END


def read_sheet(db: Connection, data: bytes) -> dict[str, Changes]:
    """An empty cell removes that label. A row with no region is of the whole node."""
    if len(data) > MAX_SHEET_BYTES:
        raise SparsefieldError(f"the file is larger than the limit of {MAX_SHEET_BYTES} bytes")
    (_, header), *rows = _rows_from_header(data)
    known = [*label_names(label_histories(db).values()), "node", "region", SCALE]
    spellings = {_plain(name): name for name in known}
    header = [name if name in known else spellings.get(_plain(name), name) for name in header]
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise SparsefieldError(f"two columns are named {twice[0]!r}")
    by_node: dict[str, dict[str, dict[str, str | None]]] = {}
    for line, cells in rows:
        pairs = list(itertools.zip_longest(header, cells, fillvalue=""))
        if any(cell and not name for name, cell in pairs):
            raise SparsefieldError(f"line {line} has a value in a column with no name")
        row = {name: cell or None for name, cell in pairs if name}
        node, region = row.pop("node") or "", row.pop("region", None) or WHOLE_NODE
        if not node:
            raise SparsefieldError(f"line {line} names no node")
        if by_node.setdefault(node, {}).setdefault(region, row) != row:
            raise SparsefieldError(f"line {line} labels {node} {region} again, differently")
    if not by_node:
        raise SparsefieldError("the file has no rows under the names of its columns")
    return checked_changes(db, by_node)


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().replace(" ", "_")


def _rows_from_header(data: bytes) -> list[tuple[int, list[str]]]:
    """Those that are not empty, each with its line's number."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SparsefieldError('the file is not UTF-8 text: save it as "CSV UTF-8"') from None
    if not (header := _HEADER.search(text := text.replace("\r\n", "\n").replace("\r", "\n"))):
        raise SparsefieldError("a row must name the columns: node, region and your labels")
    start = text.rfind("\n", 0, header.end()) + 1
    above, text = text.count("\n", 0, start), text[start:]
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    mark: DecimalMark = "comma" if delimiter == ";" else "point"
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True, skipinitialspace=True)
    try:
        rows = [
            (above + reader.line_num, [as_typed(c.strip(), mark) for c in row]) for row in reader
        ]
    except csv.Error as error:
        line = above + reader.line_num
        raise SparsefieldError(f"line {line} cannot be read as CSV: {error}") from None
    if "node" not in map(str.casefold, rows[0][1]):
        raise SparsefieldError(f"line {above + 1} must name the columns, one of them node")
    return [(line, cells) for line, cells in rows if any(cells)]


def checked_changes(db: Connection, by_node: Mapping[str, Changes]) -> dict[str, Changes]:
    """From changes by the regions' names, those by their keys."""
    known, checked = label_keys(db), {}
    names = set(label_names(label_histories(db).values()))
    for node, changes in by_node.items():
        if node not in known:
            raise SparsefieldError(f"no node named {node!r} has sent anything to this station")
        keys = {FRAME: FRAME} | {key: key for key in known[node].values()} | known[node]
        if unknown := [region for region in changes if region not in keys]:
            raise SparsefieldError(f"{node} has no region named {unknown[0]!r}")
        for labels in changes.values():
            names |= labels.keys()
            for name, value in labels.items():
                _check(name, value)
        checked[node] = {keys[region]: labels for region, labels in changes.items()}
    if len(names) > MAX_LABELS:
        raise SparsefieldError(f"a station has at most {MAX_LABELS} labels")
    return dict(checked)


def _check(name: str, value: str | None) -> None:
    if not name.strip() or max(len(name), len(value or "")) > MAX_LETTERS:
        raise SparsefieldError(
            f"a label has a name, and it and its value up to {MAX_LETTERS} letters"
        )
    check_label(name, value, f"the label {name}", TAKEN)
