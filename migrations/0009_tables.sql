-- A launch of a program that prints a table gives a sample to many points. The table `points` keeps
-- the one that was planned and is launched, and reports put its rows in its place.

-- The rows of one launch. They outlive it, as its point's tally does.
CREATE TABLE launch_rows (
    point       INTEGER NOT NULL REFERENCES points ON DELETE CASCADE,
    launch      INTEGER NOT NULL,
    has_passed  INTEGER NOT NULL,
    passed_rows INTEGER NOT NULL,
    content     TEXT NOT NULL -- JSON
) STRICT;
CREATE UNIQUE INDEX launch_rows_by_point ON launch_rows (point, launch);

-- For the key of each row's point, the planned point whose launches print it.
CREATE TABLE row_points (
    point      INTEGER NOT NULL REFERENCES points ON DELETE CASCADE,
    key        TEXT NOT NULL,
    experiment INTEGER NOT NULL,
    row_keys   TEXT NOT NULL, -- JSON
    PRIMARY KEY (point, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX row_points_by_key ON row_points (experiment, key);

ALTER TABLE results ADD COLUMN notes TEXT NOT NULL DEFAULT '[]'; -- JSON
