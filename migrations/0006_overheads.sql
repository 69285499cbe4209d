-- What a scheduler's jobs took beyond their launches' results. It counts against `max_node_hours`.
CREATE TABLE overheads (
    experiment   INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE,
    batch        TEXT NOT NULL, -- The tag of a batch, which is gone once it is closed
    node_seconds REAL NOT NULL,
    PRIMARY KEY (experiment, batch)
) STRICT, WITHOUT ROWID;
