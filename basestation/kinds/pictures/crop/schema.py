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
