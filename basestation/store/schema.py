"""The tables that every kind of frame shares."""

QUEUED, SOLVED, FAILED = 0, 1, 2

MIGRATIONS = (
    f"""
    CREATE TABLE station (
        id TEXT NOT NULL,
        trial TEXT);                        -- the time zone and labels it last ran with, as JSON
    INSERT INTO station (id) VALUES (lower(hex(randomblob(8))));

    CREATE TABLE nodes (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,
        last_seen REAL NOT NULL,
        frames INTEGER NOT NULL DEFAULT 0,  -- these two count all that was ever stored
        bytes INTEGER NOT NULL DEFAULT 0,
        heartbeat TEXT,                     -- the latest, as JSON
        problem TEXT);                      -- why its frames cannot be solved at present

    -- A run of sequence numbers. Capture order is by `number`, then by sequence.
    CREATE TABLE streams (
        id INTEGER PRIMARY KEY,
        node_id INTEGER NOT NULL REFERENCES nodes,
        number INTEGER NOT NULL,
        epoch INTEGER NOT NULL,
        UNIQUE (node_id, number));
    CREATE INDEX streams_by_epoch ON streams (node_id, epoch);

    CREATE TABLE frames (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        node_id INTEGER NOT NULL REFERENCES nodes,
        stream_id INTEGER NOT NULL REFERENCES streams,
        sequence INTEGER NOT NULL,
        kind INTEGER NOT NULL,
        captured REAL NOT NULL,
        timing TEXT NOT NULL,               -- what `captured` rests on: clock, age or guess
        clock REAL NOT NULL,                -- the node's own clock at capture
        received REAL NOT NULL,
        bytes INTEGER NOT NULL,
        packets INTEGER NOT NULL,
        expected INTEGER NOT NULL,
        state INTEGER NOT NULL DEFAULT {QUEUED},
        awaits INTEGER,                     -- an earlier sequence number that is still to come
        due REAL NOT NULL,                  -- when to stop waiting for its other packets
        previewed INTEGER NOT NULL DEFAULT 0,
        attempts INTEGER NOT NULL DEFAULT 0,
        problem TEXT,
        UNIQUE (stream_id, sequence));
    CREATE INDEX frames_by_time ON frames (node_id, captured);
    CREATE INDEX frames_queued ON frames (node_id, kind, stream_id, sequence)
        WHERE state = {QUEUED};
    CREATE INDEX frames_failed ON frames (node_id) WHERE state = {FAILED};
    CREATE INDEX frames_awaiting ON frames (stream_id, awaits) WHERE awaits IS NOT NULL;

    CREATE TABLE payloads (
        frame_id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
        packets BLOB NOT NULL);

    -- What a solver carries from frame to frame, and the last frame that went into it.
    CREATE TABLE memories (
        node_id INTEGER NOT NULL REFERENCES nodes,
        kind INTEGER NOT NULL,
        revision INTEGER NOT NULL DEFAULT 0,  -- goes up when the frames are queued again
        stream_id INTEGER NOT NULL DEFAULT 0,
        sequence INTEGER NOT NULL DEFAULT 0,
        data BLOB,
        PRIMARY KEY (node_id, kind));

    -- What came over the link in each quarter of an hour, for the last few days.
    CREATE TABLE traffic (
        node_id INTEGER NOT NULL REFERENCES nodes,
        start INTEGER NOT NULL,
        bytes INTEGER NOT NULL,
        packets INTEGER NOT NULL,
        expected INTEGER NOT NULL,          -- packets, with those of frames that were skipped
        airtime REAL,
        PRIMARY KEY (node_id, start)) WITHOUT ROWID;

    -- The names behind the roster number in a camera's crop readings.
    CREATE TABLE rosters (
        node_id INTEGER NOT NULL REFERENCES nodes,
        roster INTEGER NOT NULL,
        place INTEGER NOT NULL,
        name TEXT NOT NULL,
        PRIMARY KEY (node_id, roster, place)) WITHOUT ROWID;

    -- One row for each node and kind of trouble. Those with one `incident` are one alert.
    CREATE TABLE alerts (
        id INTEGER PRIMARY KEY,
        incident INTEGER NOT NULL,
        node_id INTEGER NOT NULL REFERENCES nodes,
        kind TEXT NOT NULL,
        detail TEXT NOT NULL,
        since REAL NOT NULL,                -- when the trouble began
        fired REAL NOT NULL,
        cleared REAL);
    CREATE INDEX alerts_by_incident ON alerts (incident);
    CREATE INDEX alerts_open ON alerts (node_id) WHERE cleared IS NULL;
    CREATE INDEX alerts_by_node ON alerts (node_id, since);

    -- Word of an alert that has yet to reach one of its destinations.
    CREATE TABLE notices (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        destination TEXT NOT NULL,
        alert TEXT NOT NULL);               -- as JSON

    CREATE TABLE rejects (
        id INTEGER PRIMARY KEY,
        node TEXT NOT NULL,
        received REAL NOT NULL,
        reason TEXT NOT NULL,
        data BLOB NOT NULL);
    """,
)
