"""The tables that every kind of frame shares. Each script changes what those before it made."""

from node.protocol.envelope import PICTURE
from node.support.clock import SET_SINCE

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
    f"""
    -- As `eras.Era`. Era 0 is all that was stored before they were kept.
    CREATE TABLE eras (
        id INTEGER PRIMARY KEY,
        boot TEXT NOT NULL,
        start REAL NOT NULL,
        uptime REAL NOT NULL,
        seconds REAL NOT NULL,
        proven INTEGER NOT NULL);
    INSERT INTO eras SELECT 0, '', max({SET_SINCE}, ifnull(max(received), 0)), 0, 0, 1 FROM frames;
    ALTER TABLE nodes ADD era INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE frames ADD era INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE rejects ADD era INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE alerts ADD fired_era INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE alerts ADD cleared_era INTEGER NOT NULL DEFAULT 0;
    -- Its time comes from a card, and not from its arrival.
    ALTER TABLE frames ADD carried INTEGER NOT NULL DEFAULT 0;

    ALTER TABLE traffic RENAME TO old_traffic;
    CREATE TABLE traffic (
        node_id INTEGER NOT NULL REFERENCES nodes,
        start INTEGER NOT NULL,
        era INTEGER NOT NULL,
        bytes INTEGER NOT NULL,
        packets INTEGER NOT NULL,
        expected INTEGER NOT NULL,
        airtime REAL,
        PRIMARY KEY (node_id, start, era)) WITHOUT ROWID;
    INSERT INTO traffic SELECT node_id, start, 0, bytes, packets, expected, airtime
        FROM old_traffic;
    DROP TABLE old_traffic;

    -- Capture order is by `captured`, then by stream and sequence.
    DROP INDEX frames_queued;
    CREATE INDEX frames_queued ON frames (node_id, kind, captured, stream_id, sequence)
        WHERE state = {QUEUED};
    CREATE INDEX frames_by_age ON frames (captured);

    -- The kinds of frame that each node has sent.
    CREATE TABLE node_kinds (
        node_id INTEGER NOT NULL REFERENCES nodes,
        kind INTEGER NOT NULL,
        revision INTEGER NOT NULL DEFAULT 0,  -- goes up when the frames are queued again
        last_frame INTEGER,                   -- the last that came, but for repeats and cards
        PRIMARY KEY (node_id, kind));
    INSERT INTO node_kinds SELECT node_id, kind, revision, last FROM memories LEFT JOIN
        (SELECT node_id, kind, max(id) AS last FROM frames GROUP BY 1, 2) USING (node_id, kind);

    -- What a solver carries from frame to frame, and the last frame that went into it.
    ALTER TABLE memories RENAME TO old_memories;
    CREATE TABLE memories (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        node_id INTEGER NOT NULL REFERENCES nodes,
        kind INTEGER NOT NULL,
        captured REAL NOT NULL,
        stream_id INTEGER NOT NULL,
        sequence INTEGER NOT NULL,
        data BLOB);
    CREATE INDEX memories_by_node ON memories (node_id, kind);
    INSERT INTO memories SELECT NULL, m.node_id, m.kind, captured, stream_id, sequence, data
        FROM old_memories m JOIN frames USING (stream_id, sequence);
    DROP TABLE old_memories;

    -- A picture that the alerts have yet to look at.
    ALTER TABLE frames ADD unjudged INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX frames_unjudged ON frames (node_id, captured) WHERE unjudged;

    -- A repeat is another sending of the picture in an earlier frame, which has its results.
    ALTER TABLE frames ADD fingerprint BLOB;
    ALTER TABLE frames ADD repeats INTEGER;
    CREATE INDEX frames_by_fingerprint ON frames (node_id, fingerprint) WHERE fingerprint NOT NULL;
    CREATE INDEX frames_repeating ON frames (repeats) WHERE repeats NOT NULL;
    UPDATE frames SET repeats = pair.first FROM (
        SELECT later.id, min(f.id) AS first FROM frames later CROSS JOIN frames f
            ON (f.node_id, f.captured, f.kind) = (later.node_id, later.captured, later.kind)
            AND f.id < later.id AND f.clock = f.captured
        WHERE later.clock = later.captured
            AND (SELECT likeness(f.kind, packets) FROM payloads WHERE frame_id = f.id)
            = (SELECT likeness(f.kind, packets) FROM payloads WHERE frame_id = later.id)
        GROUP BY 1) pair WHERE frames.id = pair.id;
    UPDATE nodes SET frames = frames - extra FROM (SELECT node_id, count(*) AS extra FROM frames
        WHERE repeats NOT NULL GROUP BY 1) WHERE id = node_id;
    UPDATE frames SET unjudged = 1
        WHERE state = {QUEUED} AND kind = {PICTURE} AND repeats IS NULL AND NOT previewed;

    -- A twin holds the frames of a second live node under the id of the first.
    ALTER TABLE nodes ADD twin_of INTEGER REFERENCES nodes;
    CREATE INDEX nodes_by_twin ON nodes (twin_of) WHERE twin_of NOT NULL;
    -- How often, and when last, the stream has sent again after another of its node.
    ALTER TABLE streams ADD returns INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE streams ADD returned REAL NOT NULL DEFAULT 0;
    """,
    """
    ALTER TABLE nodes ADD title TEXT;       -- what the user calls it
    ALTER TABLE nodes ADD retired INTEGER NOT NULL DEFAULT 0;
    -- `frames` at its last heartbeat, and at the one before its last report of a failed capture.
    ALTER TABLE nodes ADD frames_at_heartbeat INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE nodes ADD frames_at_failure INTEGER;

    -- As `alerts.Trouble`. One that was dismissed is `cleared` too, and `held` while it lasts.
    ALTER TABLE alerts ADD subject TEXT NOT NULL DEFAULT '';
    ALTER TABLE alerts ADD level REAL NOT NULL DEFAULT 0;
    ALTER TABLE alerts ADD dismissed INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE alerts ADD held INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX alerts_held ON alerts (node_id) WHERE held;

    CREATE TABLE thresholds (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        node_id INTEGER NOT NULL REFERENCES nodes,
        reading TEXT NOT NULL,
        region TEXT NOT NULL,
        side TEXT NOT NULL,                 -- above or below
        value REAL NOT NULL,
        UNIQUE (node_id, reading, region, side));

    CREATE TABLE layouts (
        node_id INTEGER NOT NULL REFERENCES nodes,
        epoch INTEGER NOT NULL,
        sequence INTEGER NOT NULL,          -- of its first frame
        layout TEXT NOT NULL,               -- as JSON
        PRIMARY KEY (node_id, epoch, sequence)) WITHOUT ROWID;

    CREATE TABLE events (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        node_id INTEGER NOT NULL REFERENCES nodes,
        kind TEXT NOT NULL,
        time REAL NOT NULL,
        text TEXT NOT NULL,
        until REAL,
        UNIQUE (node_id, time, kind, text));
    INSERT OR IGNORE INTO events (node_id, kind, time, text)
        SELECT node_id, 'break', since, 'the view moved' FROM alerts WHERE kind = 'moved';

    -- By the node's name, since it may not have been heard. Its first row holds from the start.
    CREATE TABLE labels (
        node TEXT NOT NULL,
        since REAL NOT NULL,
        labels TEXT NOT NULL,               -- as JSON, by region; under '' for the whole node
        PRIMARY KEY (node, since)) WITHOUT ROWID;
    INSERT INTO labels SELECT n.key, -9e999, json_patch(json_object('', json(n.value)), ifnull(
            (SELECT r.value FROM json_each(trial, '$.region_labels') r WHERE r.key = n.key), '{}'))
        FROM station, json_each(trial, '$.labels') n;
    """,
)
