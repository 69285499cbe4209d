-- The files that `keep` names. One that was not kept has the reason, and no content.
CREATE TABLE kept_files (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    launch     INTEGER NOT NULL REFERENCES launches ON DELETE CASCADE,
    experiment INTEGER NOT NULL,
    name       TEXT NOT NULL,
    bytes      INTEGER,
    reason     TEXT,
    content    BLOB -- Last, so that a list never reads past it.
) STRICT;

CREATE INDEX kept_files_by_launch ON kept_files (launch);
CREATE INDEX kept_files_by_experiment ON kept_files (experiment, bytes);
