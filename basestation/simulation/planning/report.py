"""A plan from start to end: its table, its figures and the settings for the node."""

import argparse
import dataclasses
import logging
import math
from pathlib import Path

import numpy as np
from tqdm import tqdm

from basestation.pictures import Decoder
from basestation.simulation.planning.figures import write_contact_sheet, write_plot
from basestation.simulation.planning.options import Option, try_option, usual_budgets
from node.crop import MAX_REGIONS
from node.errors import SparsefieldError
from node.pictures import list_pictures, load_picture, no_pictures, open_picture
from node.protocol.airtime import LEAST_AIRTIME, REGIONS, check_rate, data_rate
from node.protocol.radio_tags import MIN_UPLINK_BYTES
from node.radio.fitting import fit_sensing
from node.settings import MAX_EXPECTED_LOSS, Sensing
from node.support.clock import DAY
from node.support.toml_settings import check_range, parse_size

log = logging.getLogger(__name__)

_LEAST_FOR_CHANGES = 80  # on the air, so that tags and readings leave enough


def make_plan(args: argparse.Namespace) -> None:
    region = REGIONS[args.region]
    number = region.usual if args.data_rate is None else args.data_rate
    check_rate(args.region, number)
    rate = data_rate(args.region, number)
    check_range("airtime", args.airtime, LEAST_AIRTIME)
    check_range("frames", args.frames, 1)
    check_range("regions", args.regions, 0, MAX_REGIONS)
    if not 0 <= args.loss <= MAX_EXPECTED_LOSS:
        raise SparsefieldError(f"loss is {args.loss:g}, but must be from 0 to {MAX_EXPECTED_LOSS}")
    allowance = region.allowance(args.airtime)
    # Sensing refuses a size past the limits before any picture is scaled to it.
    like = Sensing(stills=args.stills, changes=args.changes, packet=rate.payload)
    like = dataclasses.replace(like, size=parse_size(args.size)) if args.size else like
    pictures, unread = _read(args.paths, like, args.frames)
    size, expected = (pictures[0].shape[1], pictures[0].shape[0]), 0 if args.changes else args.loss
    least = _LEAST_FOR_CHANGES if args.changes else MIN_UPLINK_BYTES
    for budget in args.bytes or ():
        check_range("bytes", budget, least)
    asked = [
        dataclasses.replace(like, bytes=budget, size=size, expect_loss=expected)
        for budget in sorted(args.bytes or usual_budgets(rate.payload, least))
    ]
    candidates = list(dict.fromkeys(fit_sensing(sensing, rate, allowance) for sensing in asked))
    decoder = Decoder(args.model)
    args.out.mkdir(parents=True, exist_ok=True)
    options = [
        try_option(decoder, pictures, sensing, rate, allowance, args.regions, args.loss)
        for sensing in tqdm(candidates, unit="budget", disable=None, leave=False)
    ]

    link = f"{args.region} DR{number}, {allowance:g} s of airtime a day, {args.loss:.0%} lost"
    write_contact_sheet(pictures, options, args.out / "contact-sheet.png")
    write_plot(options, link, args.out / "quality.png")
    print(f"{len(pictures)} pictures at {size[0]}x{size[1]}; {link}")
    print(" bytes  packets  airtime s  pictures a day  arriving  mean dB  worst dB")
    for option in options:
        print(
            f"{option.budget:6} {option.packets:8} {option.airtime:10.2f}"
            f" {option.pictures_a_day:15.1f} {option.arriving_a_day:9.1f}"
            f" {option.mean_psnr:8.1f} {option.worst_psnr:9.1f}"
        )
    for option in options:
        if option.regions < args.regions:
            outcome = "they take turns" if option.regions else "it carries none"
            print(
                f"{option.budget} bytes have room for the readings of {option.regions} of"
                f" {args.regions} regions: {outcome}, and the picture gets their bytes"
            )
    print(_settings(args, options, rate.payload, allowance))
    print(f"See {args.out / 'contact-sheet.png'} and {args.out / 'quality.png'}")
    if unread:
        raise SparsefieldError(f"{unread} pictures could not be read")


def _settings(
    args: argparse.Namespace, options: list[Option], payload: int, allowance: float
) -> str:
    """A node's tables, for the row that is nearest to one full uplink."""
    option = min(options, key=lambda option: abs(option.budget - payload))
    every = 60 * math.ceil(DAY / option.pictures_a_day / 60)
    fixed_rate = f"data_rate = {args.data_rate}  # a modem without it lets the network choose"
    if args.changes:
        return (
            "\nA node sends change frames by default when it has a broker, or a modem that hears"
            " downlinks. A radio spends some of the bytes on parity, which these figures leave"
            " out. For the row nearest to one packet:"
            f"\n\n[camera.sensing]\nbytes = {option.budget}\n"
        )
    lines = [
        "\nFor the node, beside its modem and camera. To use another row, change bytes and every.",
        "\n[radio]",
        f'region = "{args.region}"',
        f"airtime = {allowance:g}",
        *([] if args.data_rate is None else [fixed_rate]),
        "\n[camera]",
        f"every = {every}  # {DAY} / pictures a day; half of that for 12 hours of daylight",
        "\n[camera.sensing]",
        f"bytes = {option.budget}",
        f"packet = {payload}",
        *(['size = "{}x{}"'.format(*parse_size(args.size))] if args.size else []),
        *([f"expect_loss = {args.loss:g}"] if args.loss else []),
        *(["stills = true"] if args.stills else []),
    ]
    return "\n".join(lines) + "\n"


def _read(paths: list[Path], sensing: Sensing, most: int) -> tuple[list[np.ndarray], int]:
    """With the default size, the first picture gives the shape."""
    chosen, pictures = list_pictures(paths)[:most], []
    if not chosen:
        raise no_pictures(paths)
    for path in chosen:
        try:
            if sensing.has_default_size:
                sensing = sensing.in_shape_of(open_picture(path).size)
            pictures.append(load_picture(path, sensing.size))
        except SparsefieldError as error:
            log.error("%s", error)
    if not pictures:
        raise SparsefieldError(f"no pictures to read in {', '.join(map(str, paths))}")
    return pictures, len(chosen) - len(pictures)
