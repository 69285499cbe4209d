-- What archives know a machine by, whatever it is called. It has several once others have joined it.
CREATE TABLE machine_uids (
    uid     TEXT PRIMARY KEY,
    machine INTEGER NOT NULL REFERENCES machines ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
INSERT INTO machine_uids (uid, machine) SELECT lower(hex(randomblob(16))), id FROM machines;

CREATE TRIGGER machine_added AFTER INSERT ON machines BEGIN
    INSERT INTO machine_uids (uid, machine) VALUES (lower(hex(randomblob(16))), new.id);
END;

-- The names that a machine had before it was renamed or merged. The latest has the highest id.
CREATE TABLE former_names (
    id      INTEGER PRIMARY KEY,
    name    TEXT NOT NULL,
    machine INTEGER NOT NULL REFERENCES machines ON DELETE CASCADE
) STRICT;

-- The launchers that came to a machine by a merge, and measured what one of its own did.
CREATE TABLE merged_launchers (
    machine   INTEGER NOT NULL REFERENCES machines ON DELETE CASCADE,
    launcher  TEXT NOT NULL,
    -- The launcher whose series it goes on with. If this is null, its own series bear its name.
    counts_as TEXT,
    PRIMARY KEY (machine, launcher)
) STRICT, WITHOUT ROWID;
