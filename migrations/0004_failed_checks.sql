-- Whether an observation's point failed one of its checks, as opposed to failing in another way.
ALTER TABLE observations ADD COLUMN failed_check INTEGER NOT NULL DEFAULT 0;

-- A series takes the key of its latest point. Where an older experiment has no point with that
-- key, because a default has changed since, the point is the one whose error the observation has.
UPDATE observations SET failed_check = 1
WHERE failure IS NOT NULL AND EXISTS (
    SELECT 1
    FROM json_each(
        coalesce(
            (SELECT p.tally FROM series s CROSS JOIN points p ON p.key = s.point
             WHERE s.id = observations.series AND p.experiment = observations.experiment),
            (SELECT p.tally FROM points p
             WHERE p.experiment = observations.experiment AND p.tally ->> 'error' = observations.failure)
        ),
        '$.checks'
    ) AS each_check
    WHERE NOT each_check.value ->> 'passed'
);

-- The error of a failed webhook call could quote the webhook's URL, which is a secret.
UPDATE outbox SET error = 'the call could not be made' WHERE error NOT LIKE 'it answered %';
