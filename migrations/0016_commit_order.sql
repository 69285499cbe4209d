-- Where the commit of an observation stands in git. Both are null for one without a commit, and a
-- shallow clone gives no position.
ALTER TABLE observations ADD COLUMN commit_position INTEGER;
ALTER TABLE observations ADD COLUMN committed_at INTEGER;

-- The time that it has in histories, if git's order has given it another than `submitted_at`.
ALTER TABLE experiments ADD COLUMN dated_at INTEGER;
CREATE INDEX experiments_by_history_date ON experiments (coalesce(dated_at, submitted_at), id);

-- What the experiments of one backfill have in common.
ALTER TABLE experiments ADD COLUMN backfill TEXT;
CREATE INDEX experiments_by_backfill ON experiments (backfill, finished_at)
WHERE backfill IS NOT NULL;

-- Alerts wait for the end of a backfill, so its series are reviewed again then.
CREATE TRIGGER backfill_ended AFTER UPDATE OF finished_at ON experiments
WHEN new.backfill IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM experiments WHERE backfill = new.backfill AND finished_at IS NULL)
BEGIN
    UPDATE analyses SET revision = revision + 1
    WHERE series IN (
        SELECT o.series FROM experiments e CROSS JOIN observations o ON o.experiment = e.id
        WHERE e.backfill = new.backfill
    );
END;

ALTER TABLE schedules ADD COLUMN every_commit INTEGER NOT NULL DEFAULT 0;
