"""The tables of crop readings."""

ORIGINAL, RECONSTRUCTION = "original", "reconstruction"


TABLES = """
    -- The whole picture has no roster and no box; a node's region has a roster and a place in it,
    -- which `rosters` names; a drawn one has a name and a box.
    CREATE TABLE regions (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        node_id INTEGER NOT NULL REFERENCES nodes,
        measured_on TEXT NOT NULL,
        roster INTEGER,
        place INTEGER,
        name TEXT,
        box TEXT,                 -- as JSON
        backlog_before REAL,      -- pictures captured up to this time are still to be measured
        backlog_frame INTEGER,
        UNIQUE (node_id, name));

    CREATE TABLE readings (
        region_id INTEGER NOT NULL REFERENCES regions ON DELETE CASCADE,
        captured REAL NOT NULL,
        frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
        cover REAL NOT NULL,
        gcc REAL NOT NULL,
        brightness REAL NOT NULL,
        flags INTEGER NOT NULL,
        PRIMARY KEY (region_id, captured, frame_id)) WITHOUT ROWID;
    CREATE INDEX readings_by_frame ON readings (frame_id);
"""

STALE_COLOUR = """
    -- Frames whose `colourless` flag is still to be judged from their own measurements.
    CREATE TABLE stale_colour (frame_id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE);
    INSERT OR IGNORE INTO stale_colour
        SELECT frame_id FROM regions JOIN readings ON region_id = regions.id
        WHERE roster IS NULL AND box IS NULL AND NOT flags & 3
            AND (cover < 0.5 OR (measured_on = 'reconstruction' AND gcc < 0.36));
"""


def _day_of(row: str) -> str:
    """Rounded down, which a cast does not do before 1970."""
    whole = f"CAST({row}.captured / 86400 AS INTEGER)"
    return f"{whole} - ({row}.captured < {whole} * 86400)"


_EMPTY = "SET curve = NULL, sources = NULL WHERE curve NOT NULL"
_UNPACK_NEW = f"""INSERT INTO packs (region_id, day) VALUES (new.region_id, {_day_of("new")})
    ON CONFLICT (region_id, day) DO UPDATE {_EMPTY};"""
_UNPACK_OLD = f"UPDATE packs {_EMPTY} AND region_id = old.region_id AND day = {_day_of('old')};"

HISTORY = f"""
    -- As `hues.Hues`. They are of the reconstruction until `import` has measured the original.
    ALTER TABLE readings ADD rcc REAL;
    ALTER TABLE readings ADD canopy_gcc REAL;
    ALTER TABLE readings ADD hues_of_original INTEGER NOT NULL DEFAULT 0;

    -- Where a drawn region lay before it was moved. Here and in `regions`, a box may be a polygon.
    CREATE TABLE earlier_places (
        region_id INTEGER NOT NULL REFERENCES regions ON DELETE CASCADE,
        until REAL NOT NULL,
        box TEXT NOT NULL,
        aspect REAL,
        all_shown INTEGER,
        PRIMARY KEY (region_id, until)) WITHOUT ROWID;

    -- A region's key is the name that it was made with, and that its node knows.
    CREATE TABLE region_names (
        node_id INTEGER NOT NULL REFERENCES nodes,
        key TEXT NOT NULL,
        name TEXT NOT NULL,
        PRIMARY KEY (node_id, key)) WITHOUT ROWID;

    CREATE TABLE remeasured (
        frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
        key TEXT NOT NULL,
        cover REAL NOT NULL,
        gcc REAL NOT NULL,
        brightness REAL NOT NULL,
        burnt INTEGER NOT NULL,
        rcc REAL,
        canopy_gcc REAL,
        PRIMARY KEY (frame_id, key)) WITHOUT ROWID;

    -- A node's readings of a drawn region that was then moved or erased, which frames still carry.
    CREATE TABLE forgotten (
        node_id INTEGER NOT NULL REFERENCES nodes,
        key TEXT NOT NULL,
        since REAL NOT NULL,
        last_frame INTEGER NOT NULL,  -- the newest that the station had then
        PRIMARY KEY (node_id, key, since)) WITHOUT ROWID;

    -- A row for each UTC day on which a region has had readings, as `packs` explains.
    CREATE TABLE packs (
        region_id INTEGER NOT NULL REFERENCES regions ON DELETE CASCADE,
        day INTEGER NOT NULL,
        curve BLOB,
        sources BLOB,
        UNIQUE (region_id, day));
    CREATE INDEX packs_empty ON packs (region_id, day) WHERE curve IS NULL;
    INSERT INTO packs (region_id, day)
        SELECT DISTINCT region_id, {_day_of("readings")} FROM readings;
    CREATE TRIGGER reading_added AFTER INSERT ON readings BEGIN {_UNPACK_NEW} END;
    CREATE TRIGGER reading_changed AFTER UPDATE ON readings BEGIN {_UNPACK_OLD} {_UNPACK_NEW} END;
    CREATE TRIGGER reading_deleted AFTER DELETE ON readings BEGIN {_UNPACK_OLD} END;
    CREATE TRIGGER timing_changed AFTER UPDATE OF timing, sequence ON frames BEGIN
        UPDATE readings SET flags = flags WHERE frame_id = new.id; END;
    CREATE TRIGGER picture_changed AFTER UPDATE OF error, model ON pictures BEGIN
        UPDATE readings SET flags = flags WHERE frame_id = new.frame_id; END;
"""
