-- Times are microseconds since 1970. Columns that hold JSON say so.

CREATE TABLE machines (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
) STRICT;

-- Each value of `machine` in the settings stands for one machine, whatever that is renamed to.
CREATE TABLE machine_labels (
    label   TEXT PRIMARY KEY,
    machine INTEGER NOT NULL REFERENCES machines
) STRICT, WITHOUT ROWID;

CREATE TABLE experiments (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    uid             TEXT NOT NULL UNIQUE,
    name            TEXT NOT NULL,
    labels          TEXT NOT NULL, -- JSON
    kernels         TEXT NOT NULL, -- JSON
    track           TEXT,
    state           TEXT NOT NULL,
    cancelling      INTEGER NOT NULL DEFAULT 0,
    gate            TEXT,
    priority        INTEGER NOT NULL,
    origin          TEXT NOT NULL,
    -- Whether its results were measured elsewhere.
    imported        INTEGER NOT NULL DEFAULT 0,
    parent          INTEGER REFERENCES experiments ON DELETE SET NULL,
    -- The experiment whose cap on node-hours it shares; null for its own.
    family          INTEGER,
    alert           INTEGER REFERENCES alerts ON DELETE SET NULL,
    idempotency_key TEXT UNIQUE,
    submitted_at    INTEGER NOT NULL,
    not_before      INTEGER NOT NULL,
    started_at      INTEGER,
    finished_at     INTEGER,
    points          INTEGER NOT NULL,
    planned         INTEGER NOT NULL DEFAULT 0,
    passed          INTEGER NOT NULL DEFAULT 0,
    failed          INTEGER NOT NULL DEFAULT 0,
    retries         INTEGER NOT NULL DEFAULT 0,
    wall            REAL NOT NULL DEFAULT 0,
    node_seconds    REAL NOT NULL DEFAULT 0,
    waiting         TEXT
) STRICT;
CREATE INDEX experiments_active ON experiments (priority DESC, id) WHERE finished_at IS NULL;
CREATE INDEX experiments_by_parent ON experiments (parent) WHERE parent IS NOT NULL;
CREATE INDEX experiments_by_family ON experiments (family) WHERE family IS NOT NULL;
CREATE INDEX experiments_by_alert ON experiments (alert) WHERE alert IS NOT NULL;

-- Apart from `experiments`, whose rows are rewritten with every launch.
CREATE TABLE plans (
    experiment INTEGER PRIMARY KEY REFERENCES experiments ON DELETE CASCADE,
    machines   TEXT NOT NULL, -- JSON: their labels
    timeout    REAL NOT NULL,
    outline    TEXT NOT NULL, -- JSON
    source     TEXT NOT NULL
) STRICT;

CREATE TABLE provenances (
    id      INTEGER PRIMARY KEY,
    entries TEXT NOT NULL UNIQUE -- JSON
) STRICT;

CREATE TABLE points (
    id         INTEGER PRIMARY KEY,
    experiment INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE,
    key        TEXT NOT NULL,
    machine    TEXT NOT NULL REFERENCES machine_labels,
    planned    INTEGER NOT NULL DEFAULT 0,
    -- The mean seconds of its launches; until one has run, those of its last experiment.
    wall       REAL,
    provenance INTEGER REFERENCES provenances,
    needs      TEXT NOT NULL, -- JSON
    definition TEXT NOT NULL, -- JSON
    tally      TEXT NOT NULL DEFAULT '{}' -- JSON: what its launches add up to
) STRICT;
CREATE INDEX points_by_experiment ON points (experiment);
CREATE INDEX points_by_key ON points (key, experiment);

-- Launches that were handed to a launcher together, and that it has not given back yet.
CREATE TABLE batches (
    tag        TEXT PRIMARY KEY,
    experiment INTEGER NOT NULL REFERENCES experiments,
    machine    TEXT NOT NULL,
    launcher   TEXT NOT NULL -- JSON: its settings at the time
) STRICT, WITHOUT ROWID;

-- The queue. Launches run in the order of their ids.
CREATE TABLE launches (
    id         INTEGER PRIMARY KEY,
    experiment INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE,
    point      INTEGER NOT NULL REFERENCES points ON DELETE CASCADE,
    machine    TEXT NOT NULL,
    round      INTEGER NOT NULL,
    state      TEXT NOT NULL DEFAULT 'queued',
    attempt    INTEGER NOT NULL DEFAULT 0,
    retries    INTEGER NOT NULL DEFAULT 0,
    batch      TEXT,
    error      TEXT,
    started_at INTEGER,
    wall       REAL,
    provenance INTEGER REFERENCES provenances
) STRICT;
CREATE INDEX launches_queued ON launches (experiment, machine) WHERE state = 'queued';
CREATE INDEX launches_by_batch ON launches (batch) WHERE batch IS NOT NULL;
CREATE INDEX launches_by_experiment ON launches (experiment);
CREATE INDEX launches_by_point ON launches (point);

CREATE TABLE results (
    launch         INTEGER PRIMARY KEY REFERENCES launches ON DELETE CASCADE,
    command        TEXT NOT NULL,
    oversubscribed INTEGER NOT NULL,
    hosts          TEXT NOT NULL, -- JSON
    checks         TEXT NOT NULL, -- JSON
    facts          TEXT NOT NULL -- JSON
) STRICT;

-- Only launches that passed have any.
CREATE TABLE readings (
    launch  INTEGER NOT NULL REFERENCES launches ON DELETE CASCADE,
    metric  TEXT NOT NULL,
    value   REAL NOT NULL,
    mean    REAL,
    spread  TEXT NOT NULL, -- JSON
    samples TEXT NOT NULL -- JSON
) STRICT;
CREATE UNIQUE INDEX readings_by_launch ON readings (launch, metric);

CREATE TABLE logs (
    launch   INTEGER PRIMARY KEY REFERENCES launches ON DELETE CASCADE,
    evidence TEXT NOT NULL, -- JSON
    text     TEXT NOT NULL
) STRICT;

-- The hash that each executable had when an experiment first launched it.
CREATE TABLE binaries (
    experiment INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE,
    path       TEXT NOT NULL,
    sha256     TEXT NOT NULL,
    PRIMARY KEY (experiment, path)
) STRICT, WITHOUT ROWID;

CREATE TABLE ceilings (
    machine    TEXT NOT NULL REFERENCES machine_labels,
    name       TEXT NOT NULL,
    hosts      INTEGER NOT NULL,
    ranks      INTEGER NOT NULL,
    value      REAL NOT NULL,
    experiment INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE,
    point      TEXT NOT NULL,
    PRIMARY KEY (machine, name, hosts, ranks)
) STRICT, WITHOUT ROWID;

CREATE TABLE series (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    -- A hash of the kernel and its version, the placement, the set-up without the build, the metric and its unit.
    identity   TEXT NOT NULL,
    params     TEXT NOT NULL, -- JSON: a hash of each value, defaults included
    machine    INTEGER NOT NULL REFERENCES machines,
    track      TEXT NOT NULL,
    point      TEXT NOT NULL,
    label      TEXT NOT NULL,
    metric     TEXT NOT NULL,
    unit       TEXT NOT NULL,
    better     TEXT NOT NULL, -- JSON
    is_primary INTEGER NOT NULL,
    UNIQUE (identity, params, machine, track)
) STRICT;
CREATE INDEX series_by_point ON series (point, identity);

CREATE TABLE observations (
    series     INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    at         INTEGER NOT NULL,
    experiment INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE,
    value      REAL,
    low        REAL,
    high       REAL,
    failure    TEXT,
    excluded   TEXT,
    provenance INTEGER REFERENCES provenances,
    PRIMARY KEY (series, at, experiment)
) STRICT, WITHOUT ROWID;
CREATE INDEX observations_by_experiment ON observations (experiment);

CREATE TABLE alerts (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    kind       TEXT NOT NULL,
    state      TEXT NOT NULL,
    machine    INTEGER NOT NULL REFERENCES machines,
    track      TEXT NOT NULL,
    experiment INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE,
    at         INTEGER NOT NULL,
    previous   INTEGER REFERENCES experiments ON DELETE SET NULL,
    causes     TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX alerts_by_time ON alerts (machine, at);

CREATE TABLE alert_series (
    alert  INTEGER NOT NULL REFERENCES alerts ON DELETE CASCADE,
    series INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    state  TEXT NOT NULL,
    -- When the new level starts, and the experiment that raised the suspicion.
    since  INTEGER NOT NULL,
    seen   INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE,
    change TEXT NOT NULL, -- JSON
    detail TEXT,
    PRIMARY KEY (alert, series)
) STRICT, WITHOUT ROWID;
CREATE INDEX alert_series_by_series ON alert_series (series);

-- Webhook calls that have not succeeded yet.
CREATE TABLE outbox (
    delivery TEXT PRIMARY KEY,
    webhook  TEXT NOT NULL,
    body     TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    next_at  INTEGER NOT NULL,
    error    TEXT
) STRICT;

CREATE TABLE notes (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    at      INTEGER NOT NULL,
    machine INTEGER REFERENCES machines,
    text    TEXT NOT NULL
) STRICT;

CREATE TABLE schedules (
    name            TEXT PRIMARY KEY,
    cron            TEXT NOT NULL,
    zone            TEXT NOT NULL,
    paused          INTEGER NOT NULL DEFAULT 0,
    next_at         INTEGER NOT NULL,
    last_experiment INTEGER REFERENCES experiments ON DELETE SET NULL,
    error           TEXT,
    source          TEXT NOT NULL
) STRICT;
