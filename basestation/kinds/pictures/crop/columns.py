"""The columns of the crop tables. The user's labels come after `KEYS`."""

KEYS = ("node", "region", "measured_on")
FRAMES = (
    *("time_utc", "time_local", "sequence", "cover_percent", "gcc", "exg", "brightness"),
    *("usable", "flags", "picture_error", "model"),
)
DAILY = (
    *("date", "frames", "left_out", "cover_percent", "growth_points_a_day"),
    *("relative_growth_a_day", "gcc_mean", "gcc_90", "exg", "model"),
)
TAKEN = {*KEYS, *FRAMES, *DAILY}
