"""The tables of capacitance results. The readings themselves stay in the frames' payloads."""

MIGRATIONS = (
    """
    -- By the node's name, so that a sensor can be calibrated before it is first heard.
    CREATE TABLE calibrations (
        id INTEGER PRIMARY KEY,
        node TEXT NOT NULL,
        state TEXT NOT NULL,        -- empty or full
        valid_from REAL NOT NULL,
        recorded REAL NOT NULL,
        source TEXT NOT NULL,       -- stream, file or settings
        frames INTEGER NOT NULL,    -- how many it is the median of
        named INTEGER NOT NULL,     -- as in a batch
        readings BLOB NOT NULL);    -- one row of float64
    CREATE INDEX calibrations_by_node ON calibrations (node);

    CREATE TABLE capacitance_batches (
        frame_id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
        method TEXT NOT NULL,
        network TEXT,
        empty_id INTEGER NOT NULL REFERENCES calibrations,
        full_id INTEGER NOT NULL REFERENCES calibrations,
        readings INTEGER NOT NULL,
        faults INTEGER NOT NULL,    -- lines that the node dropped, or that lacked a value
        volume_ml REAL NOT NULL,
        fraction REAL,              -- these two are means over the batch
        water REAL,
        dead INTEGER NOT NULL,      -- these three are the last reading's, as bits
        stuck INTEGER NOT NULL,
        flags INTEGER NOT NULL,
        summary BLOB NOT NULL);     -- the same five for each reading: results.SUMMARY

    -- The last tomogram of each second.
    CREATE TABLE tomograms (
        node_id INTEGER NOT NULL REFERENCES nodes,
        second INTEGER NOT NULL,
        time REAL NOT NULL,
        frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
        low REAL NOT NULL,
        high REAL NOT NULL,
        permittivity BLOB NOT NULL, -- grid x grid float16
        UNIQUE (node_id, second));
    CREATE INDEX tomograms_by_frame ON tomograms (frame_id);
    """,
    """
    ALTER TABLE calibrations ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0;

    -- Without the columns that follow from `summary` and the batch.
    CREATE TABLE solved_batches (
        frame_id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
        method TEXT NOT NULL,
        network TEXT,
        calibrations TEXT NOT NULL, -- JSON: for each run of readings, [count, empty id, full id]
        volume_ml REAL NOT NULL,
        summary BLOB NOT NULL);     -- a results.SUMMARY for each reading
    INSERT INTO solved_batches
        SELECT frame_id, method, network, json_array(json_array(readings, empty_id, full_id)),
            volume_ml, summary
        FROM capacitance_batches;
    DROP TABLE capacitance_batches;
    ALTER TABLE solved_batches RENAME TO capacitance_batches;
    """,
    "ALTER TABLE calibrations ADD era INTEGER NOT NULL DEFAULT 0;  -- as in `store.eras`",
)
