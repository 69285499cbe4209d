-- The imports that have changed something. The tables below say what, so that it can be undone.
CREATE TABLE imports (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    at           INTEGER NOT NULL,
    format       TEXT NOT NULL,
    file_name    TEXT,
    -- An import takes many commits. One that is not 'done' when the service starts is undone.
    state        TEXT NOT NULL, -- 'storing', 'done' or 'undoing'
    experiments  INTEGER NOT NULL DEFAULT 0,
    updated      INTEGER NOT NULL DEFAULT 0,
    -- The highest ids before it began. It may have added the machines and notes above them.
    last_machine INTEGER NOT NULL,
    last_note    INTEGER NOT NULL
) STRICT;

-- Each experiment that an import has added, changed or removed.
CREATE TABLE import_changes (
    import     INTEGER NOT NULL REFERENCES imports ON DELETE CASCADE,
    -- It may be gone. Its id is never used again.
    experiment INTEGER NOT NULL,
    earlier    TEXT, -- JSON: what it held before. Null if the import added it
    removed    TEXT, -- JSON: where it was, if the import removed it
    -- Whether undoing has turned `earlier` into what the experiment is to hold.
    settled    INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (experiment, import)
) STRICT, WITHOUT ROWID;
CREATE INDEX import_changes_by_import ON import_changes (import, experiment);

-- Which way was better in a series before an import turned it.
CREATE TABLE import_directions (
    series INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    import INTEGER NOT NULL REFERENCES imports ON DELETE CASCADE,
    better TEXT NOT NULL, -- JSON
    PRIMARY KEY (series, import)
) STRICT, WITHOUT ROWID;

CREATE TABLE import_notes (
    note   INTEGER PRIMARY KEY REFERENCES notes ON DELETE CASCADE,
    import INTEGER NOT NULL REFERENCES imports ON DELETE CASCADE
) STRICT;

-- An imported run is known by its series and its date.
CREATE INDEX experiments_by_date ON experiments (submitted_at);

-- An import may correct these.
CREATE TRIGGER experiment_corrected AFTER UPDATE OF name, labels, kernels ON experiments
WHEN new.name <> old.name OR new.labels <> old.labels OR new.kernels <> old.kernels BEGIN
    UPDATE experiments_text SET text = new.name || new.labels || new.kernels WHERE rowid = new.id;
END;

-- An imported parameter that has the name of a placement key was in its series' label twice.
UPDATE series SET label = head || word || rtrim(replace(tail || ' ', word || ' ', ' '))
FROM (
    SELECT id, substr(label, 1, start - 1) AS head, substr(label, start, size) AS word,
        substr(label, start + size) AS tail
    FROM (
        SELECT id, label, start, instr(substr(label, start + 1) || ' ', ' ') AS size
        FROM (SELECT id, label, instr(label, ' nodes=') AS start FROM series)
        WHERE start > 0
    )
) AS parts
WHERE parts.id = series.id AND instr(tail || ' ', word || ' ');

UPDATE series SET label = head || word || rtrim(replace(tail || ' ', word || ' ', ' '))
FROM (
    SELECT id, substr(label, 1, start - 1) AS head, substr(label, start, size) AS word,
        substr(label, start + size) AS tail
    FROM (
        SELECT id, label, start, instr(substr(label, start + 1) || ' ', ' ') AS size
        FROM (SELECT id, label, instr(label, ' threads=') AS start FROM series)
        WHERE start > 0
    )
) AS parts
WHERE parts.id = series.id AND instr(tail || ' ', word || ' ');

UPDATE series SET label = head || word || rtrim(replace(tail || ' ', word || ' ', ' '))
FROM (
    SELECT id, substr(label, 1, start - 1) AS head, substr(label, start, size) AS word,
        substr(label, start + size) AS tail
    FROM (
        SELECT id, label, start, instr(substr(label, start + 1) || ' ', ' ') AS size
        FROM (SELECT id, label, instr(label, ' hosts=') AS start FROM series)
        WHERE start > 0
    )
) AS parts
WHERE parts.id = series.id AND instr(tail || ' ', word || ' ');
