"""The `[limits]` table of a station's settings."""

import dataclasses

from node.support.toml_settings import check_range


@dataclasses.dataclass(frozen=True)
class Limits:
    nodes: int = 2000
    messages_a_second: float = 500.0
    partial_seconds: float = 20.0
    solve_seconds: float = 600.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            check_range(name, value, 0.01, 10_000_000)
