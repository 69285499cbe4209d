-- What made an alert's change. An alert gets its row when it is next summed up.
CREATE TABLE blames (
    alert         INTEGER PRIMARY KEY REFERENCES alerts ON DELETE CASCADE,
    blame         TEXT,
    reason        TEXT,
    -- The series that the investigation follows.
    series        INTEGER REFERENCES series ON DELETE SET NULL,
    investigation TEXT NOT NULL, -- JSON: null unless the sides are two commits
    -- Whether it has an investigation that has not ended.
    is_open       INTEGER NOT NULL,
    -- Since when the alert's message has waited for the investigation, while it does.
    held_since    INTEGER
) STRICT;
CREATE INDEX blames_open ON blames (alert) WHERE is_open;
CREATE INDEX blames_by_series ON blames (series);
