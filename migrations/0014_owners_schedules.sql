-- Whether the data folder's owner saved a schedule from their command line. Only then may it name
-- revisions and build parameters that a token may not choose.
ALTER TABLE schedules ADD COLUMN is_from_owner INTEGER NOT NULL DEFAULT 0;
