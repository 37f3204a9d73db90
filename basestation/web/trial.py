"""The API for a trial's result, across cameras."""

import dataclasses
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Response

from basestation.kinds.pictures.trial.means import BUILT_IN, Comparison, Unit, compare, means_csv
from basestation.kinds.pictures.trial.plots import FIGURES, Plot, read_plots
from basestation.kinds.pictures.trial.seasons import Season, seasons_csv, seasons_of
from basestation.store.labels import SCALE
from basestation.web.dependencies import AnySpan, Nodes, Settings, Store
from basestation.web.downloads import Tables, download

router = APIRouter(prefix="/api/trial", tags=["trial"])


def _plots(db: Store, config: Settings, span: AnySpan, node: Nodes) -> list[Plot]:
    return list(read_plots(db, config.site, span, node))


Plots = Annotated[list[Plot], Depends(_plots)]


def _labels(plots: list[Plot]) -> list[str]:
    names = dict.fromkeys(name for plot in plots for day in plot.days for name in day.labels)
    return [*sorted((n for n in names if n != SCALE), key=lambda n: n != "treatment"), *BUILT_IN]


def _comparison(
    plots: Plots, by: str | None = None, figure: str = "cover_percent", unit: Unit = "region"
) -> Comparison:
    return compare(plots, by or _labels(plots)[0], figure, unit)


Compared = Annotated[Comparison, Depends(_comparison)]


@dataclasses.dataclass(frozen=True)
class Trial(Comparison):
    labels: list[str]
    figures: dict[str, tuple[str, int]]
    """What `by` and `figure` can be. Each figure has its title and decimals."""
    seasons: list[Season]


@router.get("")
def trial(plots: Plots, compared: Compared) -> Trial:
    """Each day's mean for each value of the label `by`, and each region's turning points."""
    seasons = seasons_of(plots, compared.figure)
    return Trial(**vars(compared), labels=_labels(plots), figures={**FIGURES}, seasons=seasons)


@router.get("/means.csv", response_class=Response)
def means(compared: Compared, send: Tables) -> Response:
    return send(f"trial-{compared.figure}", means_csv(compared), None)


@router.get("/seasons.csv", response_class=Response)
def seasons(plots: Plots, compared: Compared, send: Tables) -> Response:
    rows = seasons_csv(seasons_of(plots, compared.figure), compared.figure)
    return send(f"seasons-{compared.figure}", rows, None)


@router.get("/figure.{form}", response_class=Response)
def figure(
    compared: Compared, config: Settings, span: AnySpan, form: Literal["svg", "png"]
) -> Response:
    from basestation.kinds.pictures.trial.figure import draw_comparison

    name = f"trial-{compared.figure}{span.in_name(config.site.zone)}.{form}"
    media_type = "image/svg+xml" if form == "svg" else "image/png"
    return download(name, media_type, [draw_comparison(compared, form)])
