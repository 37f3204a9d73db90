"""When alerts fire, and where they go."""

import dataclasses

from node.support.toml_settings import check_range


@dataclasses.dataclass(frozen=True)
class AlertSettings:
    notify: tuple[str, ...] = dataclasses.field(default=(), repr=False)
    """Apprise addresses, which often hold a token."""
    silent_minutes: float | None = None
    close_ups_a_day: int = 2
    """For each camera."""
    attach_close_ups: bool = False

    def __post_init__(self) -> None:
        check_range("close_ups_a_day", self.close_ups_a_day, 0, 100)
        check_range("silent_minutes", self.silent_minutes, 0.01)
