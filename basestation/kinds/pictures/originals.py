"""The originals that have been paired with frames."""

MIGRATIONS = (
    """
    CREATE TABLE originals (
        frame_id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
        name TEXT NOT NULL,  -- of its file on the card
        png BLOB NOT NULL);  -- cropped and resized, as the node measured it
    """,
)
