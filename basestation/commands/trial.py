"""`sparsefield trial`: a trial's means, figure and turning points as files."""

import argparse
from pathlib import Path

from basestation.commands._store_options import add_store_options, add_table_options, config_from
from node.errors import SparsefieldError
from node.support.command_line import Commands


def add_parser(commands: Commands) -> None:
    summary = "compare regions by a label: means and standard errors, a figure, and green-up dates"
    parser = commands.add_parser("trial", help=summary, description=summary)
    add_store_options(parser)
    add = parser.add_argument
    add("--out", required=True, type=Path, metavar="DIR")
    add("--by", default="treatment", metavar="LABEL", help="or node, or region (default treatment)")
    add("--figure", default="cover_percent", metavar="COLUMN", help="of the daily table")
    add("--unit", choices=["region", "camera"], default="region", help="what counts as a replicate")
    add("--node", action="append", metavar="NAME", help="only this camera")
    add_table_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from basestation.admin.status import unfinished
    from basestation.data_folder import open_store
    from basestation.kinds.pictures.trial.figure import draw_comparison
    from basestation.kinds.pictures.trial.means import BUILT_IN, compare, means_csv
    from basestation.kinds.pictures.trial.plots import read_plots
    from basestation.kinds.pictures.trial.seasons import seasons_csv, seasons_of
    from basestation.store.labels import stored_labels
    from basestation.support.spreadsheets import for_excel
    from basestation.support.times import Span

    config = config_from(args)
    with open_store(config.data, to_read=True) as db:
        for note in unfinished(db):
            print(note)
        site = config.site if args.config else stored_labels(db)
        plots = list(read_plots(db, site, Span.parse(args.since, args.until, site.zone), args.node))
    if not (days := [day for plot in plots for day in plot.days]):
        raise SparsefieldError("no camera has a usable picture in that span")
    if args.by not in (known := {*BUILT_IN, *(name for day in days for name in day.labels)}):
        choices = ", ".join(sorted(known))
        raise SparsefieldError(f"no region has the label {args.by!r}: give --by one of {choices}")
    comparison = compare(plots, args.by, args.figure, args.unit)
    tables = {
        "means.csv": means_csv(comparison),
        "seasons.csv": seasons_csv(seasons_of(plots, args.figure), args.figure),
    }
    files = {name: "".join(for_excel(rows, args.excel)).encode() for name, rows in tables.items()}
    files |= {f"figure.{form}": draw_comparison(comparison, form) for form in ("svg", "png")}
    args.out.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (args.out / name).write_bytes(content)
    for group in comparison.groups:
        print(f"{group.value}: {len(group.days)} days, n up to {max(d.n for d in group.days)}")
    print(f"{', '.join(files)} are in {args.out}")
