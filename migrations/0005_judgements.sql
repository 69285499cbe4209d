-- What an experiment's `[compare]` came to when it ended. Nothing that happens to its baseline changes it.
CREATE TABLE judgements (
    experiment INTEGER PRIMARY KEY REFERENCES experiments ON DELETE CASCADE,
    judgement  TEXT NOT NULL -- JSON
) STRICT;

-- Every ceiling that was measured, so that an earlier one counts again when a later one is deleted or excluded.
DROP TABLE ceilings;
CREATE TABLE ceilings (
    id         INTEGER PRIMARY KEY,
    machine    TEXT NOT NULL REFERENCES machine_labels,
    name       TEXT NOT NULL,
    hosts      INTEGER NOT NULL,
    ranks      INTEGER NOT NULL,
    -- When its experiment was submitted.
    at         INTEGER NOT NULL,
    value      REAL NOT NULL,
    experiment INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE,
    point      TEXT NOT NULL
) STRICT;
CREATE INDEX ceilings_by_kind ON ceilings (machine, name, hosts, ranks, at, experiment, value);
CREATE INDEX ceilings_by_experiment ON ceilings (experiment);

CREATE INDEX observations_excluded ON observations (experiment) WHERE excluded IS NOT NULL;

-- Ended experiments whose judgement or ceilings are still to be worked out from their results.
-- The service does that as it starts, and empties this table.
CREATE TABLE report_backlog (
    experiment INTEGER PRIMARY KEY REFERENCES experiments ON DELETE CASCADE
) STRICT;
INSERT INTO report_backlog (experiment)
SELECT id FROM experiments JOIN plans ON experiment = id
WHERE finished_at IS NOT NULL AND (outline ->> 'compare' IS NOT NULL OR outline LIKE '%"measures"%');

-- A re-run counts as a part of its sweep unless its outline says otherwise. These have all their points.
UPDATE plans SET outline = json_set(outline, '$.partial', json('false'))
WHERE experiment IN (
    SELECT rerun.id FROM experiments AS rerun JOIN experiments AS first ON first.id = rerun.family
    WHERE rerun.origin = 'rerun' AND rerun.points = first.points
);
