"""The columns of the crop tables. The user's labels come after `KEYS`."""

from basestation.kinds.pictures.crop.measurements import DAILY_FIGURES, MEASUREMENTS

KEYS = ("node", "region", "measured_on")
FRAMES = (
    *("time_utc", "time_local", "sequence"),
    *(each.key for each in MEASUREMENTS),
    *("usable", "flags", "picture_error", "model", "curve_part", "hues_measured_on"),
)
DAILY = (
    *("date", "frames", "left_out"),
    *(each.key for each in DAILY_FIGURES),
    *("model", "canopy_cm2", "frames_90", "curve_part", "break_cause", "day_notes"),
    *("hues_measured_on", "cover_doubt"),
)
TAKEN = {*KEYS, *FRAMES, *DAILY}
