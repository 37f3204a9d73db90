"""`sparsefield earlier`: list or drop the results that `rebuild` has kept."""

import argparse

from basestation.commands._store_options import add_store_options, config_from
from node.support.command_line import Commands


def add_parser(commands: Commands) -> None:
    summary = "list the earlier results that rebuild has kept, or drop some"
    parser = commands.add_parser("earlier", help=summary, description=summary)
    add_store_options(parser)
    parser.add_argument("--drop", nargs="+", metavar="NAME", help="as listed, or all")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from basestation.admin.kept_results import drop_earlier, earlier_folder, list_earlier
    from basestation.data_folder import open_store

    data = config_from(args).data
    with open_store(data, to_read=True):
        for dropped in drop_earlier(data, args.drop or ()):
            print(f"Dropped {dropped.name}")
    kept = list_earlier(data)
    print(f"Earlier results in {earlier_folder(data)}:{'' if kept else ' none'}")
    for folder in kept:
        size = sum(path.stat().st_size for path in folder.rglob("*"))
        nodes = ", ".join(sorted(node.name for node in folder.glob("*/")))
        print(f"  {folder.name}  {size / 1e6:8.1f} MB  {nodes}")
