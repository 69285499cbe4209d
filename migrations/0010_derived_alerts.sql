-- Alerts follow from the history, so all that they rest on is kept with the observations.

-- JSON: the value that each re-run measured, by the uid of the re-run. It outlives the re-run.
ALTER TABLE observations ADD COLUMN reruns TEXT;
-- JSON: what kinds of alert noted about it from the rest of its experiment, by the kind.
ALTER TABLE observations ADD COLUMN remarks TEXT;

-- A value that was read anew cannot be set beside re-runs that were read in the old way.
CREATE TRIGGER observation_corrected AFTER UPDATE OF value ON observations
WHEN new.value IS NOT old.value AND new.reruns IS NOT NULL BEGIN
    UPDATE observations SET reruns = NULL
    WHERE series = new.series AND at = new.at AND experiment = new.experiment;
END;

WITH launch_values AS (
    SELECT rerun.uid, o.series, o.experiment, launch.value,
        row_number() OVER (PARTITION BY rerun.id, o.series ORDER BY launch.value) AS place,
        count(*) OVER (PARTITION BY rerun.id, o.series) AS launches
    FROM experiments rerun
    CROSS JOIN observations o ON o.experiment = rerun.parent
    CROSS JOIN series s ON s.id = o.series
    CROSS JOIN points p ON p.key = s.point AND p.experiment = rerun.id
    CROSS JOIN json_each(p.tally, '$.values') AS metric ON metric.key = s.metric
    CROSS JOIN json_each(metric.value) AS launch
    WHERE rerun.origin = 'confirmation' AND rerun.state IN ('passed', 'failed')
        AND p.tally ->> 'error' IS NULL
        AND (SELECT entries ->> 'binary_sha256' FROM provenances WHERE id = p.provenance)
            IS (SELECT entries ->> 'binary_sha256' FROM provenances WHERE id = o.provenance)
),
medians AS (
    SELECT uid, series, experiment, avg(value) AS value FROM launch_values
    WHERE place IN ((launches + 1) / 2, launches / 2 + 1)
    GROUP BY uid, series, experiment
)
UPDATE observations SET reruns = measured.reruns
FROM (
    SELECT series, experiment, json_group_object(uid, value) AS reruns
    FROM medians GROUP BY series, experiment
) AS measured
WHERE observations.series = measured.series AND observations.experiment = measured.experiment;

UPDATE observations SET remarks = json_object('outlier', x.detail)
FROM alert_series x JOIN alerts a ON a.id = x.alert
WHERE a.kind = 'outlier' AND observations.series = x.series AND observations.at = x.since;

-- A suspicion outlives the experiments that it names, so they are no foreign keys.
ALTER TABLE alert_series RENAME TO old_alert_series;
CREATE TABLE alert_series (
    alert        INTEGER NOT NULL REFERENCES alerts ON DELETE CASCADE,
    series       INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    state        TEXT NOT NULL,
    -- The first experiment that shows it, and the times of that one and of the last.
    experiment   INTEGER NOT NULL,
    since        INTEGER NOT NULL,
    until        INTEGER NOT NULL,
    previous     INTEGER,
    causes       TEXT NOT NULL, -- JSON
    change       TEXT NOT NULL, -- JSON
    detail       TEXT,
    -- How many values have been measured from its start on, re-runs included.
    evidence     INTEGER NOT NULL DEFAULT 0,
    -- The experiment that is to be run again for it.
    to_repeat    INTEGER,
    is_announced INTEGER NOT NULL,
    PRIMARY KEY (alert, series)
) STRICT, WITHOUT ROWID;

INSERT INTO alert_series
    (alert, series, state, experiment, since, until, previous, causes, change, detail, is_announced)
SELECT x.alert, x.series, x.state,
    coalesce((SELECT experiment FROM observations WHERE series = x.series AND at = x.since), x.seen),
    x.since,
    max(x.since, coalesce(
        (SELECT max(o.at) FROM observations o
         WHERE o.series = x.series AND x.state <> 'dismissed' AND a.kind = 'change'
            AND o.at < coalesce(
                (SELECT min(since) FROM old_alert_series
                 WHERE series = x.series AND since > x.since AND state = 'confirmed'),
                9e18
            )),
        x.since
    )),
    a.previous, a.causes, x.change, x.detail,
    x.state = 'confirmed' AND a.state <> 'provisional'
FROM old_alert_series x JOIN alerts a ON a.id = x.alert;
DROP TABLE old_alert_series;
CREATE INDEX alert_series_by_series ON alert_series (series);
CREATE INDEX alert_series_announced ON alert_series (alert) WHERE is_announced;
CREATE INDEX alert_series_to_repeat ON alert_series (alert) WHERE to_repeat IS NOT NULL;

-- An alert outlives its first experiment too.
ALTER TABLE alerts ADD COLUMN first_experiment INTEGER NOT NULL DEFAULT 0;
UPDATE alerts SET first_experiment = experiment;
ALTER TABLE alerts DROP COLUMN experiment;
ALTER TABLE alerts RENAME COLUMN first_experiment TO experiment;

-- What identifies it in every data folder.
ALTER TABLE alerts ADD COLUMN uid TEXT;
-- What the history says, and what a person said. `state` follows from the two.
ALTER TABLE alerts ADD COLUMN finding TEXT NOT NULL DEFAULT 'provisional';
ALTER TABLE alerts ADD COLUMN answer TEXT;
-- Whether one of its suspicions has changed since it was last summed up.
ALTER TABLE alerts ADD COLUMN is_outdated INTEGER NOT NULL DEFAULT 0;
UPDATE alerts SET
    uid = lower(hex(randomblob(16))),
    answer = iif(state IN ('acknowledged', 'accepted'), state, NULL),
    finding = CASE
        WHEN state NOT IN ('acknowledged', 'accepted') THEN state
        WHEN id IN (SELECT alert FROM alert_series WHERE state = 'confirmed') THEN 'confirmed'
        WHEN id IN (SELECT alert FROM alert_series WHERE state = 'provisional') THEN 'provisional'
        ELSE 'dismissed'
    END;
CREATE UNIQUE INDEX alerts_by_uid ON alerts (uid);
CREATE INDEX alerts_outdated ON alerts (id) WHERE is_outdated;

CREATE TRIGGER suspicion_added AFTER INSERT ON alert_series BEGIN
    UPDATE alerts SET is_outdated = 1 WHERE id = new.alert AND NOT is_outdated;
END;
-- That a step lasts for one more run changes nothing in its alert.
CREATE TRIGGER suspicion_changed AFTER UPDATE ON alert_series
WHEN (new.alert, new.series, new.state, new.experiment, new.since, new.previous, new.change,
        new.evidence, new.to_repeat, new.is_announced)
    IS NOT (old.alert, old.series, old.state, old.experiment, old.since, old.previous, old.change,
        old.evidence, old.to_repeat, old.is_announced)
BEGIN
    UPDATE alerts SET is_outdated = 1 WHERE id IN (old.alert, new.alert) AND NOT is_outdated;
END;
CREATE TRIGGER suspicion_deleted AFTER DELETE ON alert_series BEGIN
    UPDATE alerts SET is_outdated = 1 WHERE id = old.alert AND NOT is_outdated;
END;

-- The revision that a series' suspicions follow from.
ALTER TABLE analyses ADD COLUMN reviewed INTEGER NOT NULL DEFAULT 0;
-- What was over before this time raises no alert. Null for a series that raises none at all.
ALTER TABLE analyses ADD COLUMN watched_from INTEGER;
-- Whether its changes raise alerts, and not only what is remarked on it.
ALTER TABLE analyses ADD COLUMN is_level_watched INTEGER NOT NULL DEFAULT 1;
CREATE INDEX analyses_to_review ON analyses (series)
WHERE reviewed <> revision AND watched_from IS NOT NULL;

-- Alerts that were settled stay as they are until their series next changes.
UPDATE analyses SET
    revision = revision + 1,
    reviewed = iif(
        series IN (SELECT series FROM alert_series WHERE state = 'provisional'), 0, revision + 1
    ),
    watched_from = (SELECT max(at) + 1 FROM observations WHERE series = analyses.series)
WHERE series IN (SELECT series FROM alert_series);
UPDATE alerts SET is_outdated = 1 WHERE finding = 'provisional';

-- A call that was given up is kept, so that its alert can say that nobody was told.
ALTER TABLE outbox ADD COLUMN is_given_up INTEGER NOT NULL DEFAULT 0;
ALTER TABLE outbox ADD COLUMN alert INTEGER REFERENCES alerts ON DELETE SET NULL;
UPDATE outbox SET alert = (SELECT id FROM alerts WHERE id = outbox.body ->> '$.alert.id')
WHERE json_valid(body);
CREATE INDEX outbox_by_alert ON outbox (alert);

-- A series that takes over suspicions, as in a merge, must keep them in line with its history.
CREATE TRIGGER suspicion_moved AFTER UPDATE OF series ON alert_series BEGIN
    UPDATE analyses
    SET watched_from = (SELECT max(at) + 1 FROM observations WHERE series = new.series)
    WHERE series = new.series AND watched_from IS NULL;
END;
