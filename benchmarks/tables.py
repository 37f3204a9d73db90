"""Printing Markdown tables."""

from collections.abc import Iterable


def show(title: str, cells: Iterable[object]) -> None:
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {title} | {' | '.join(texts)} |", flush=True)


def heading(title: str, names: Iterable[object]) -> None:
    names = list(names)
    show(title, names)
    print("|---" * (1 + len(names)) + "|")
