-- How many of the planned launches need no start of MPI of their own, since they have companions.
-- Null if the experiment was queued before this was counted, or was imported.
ALTER TABLE experiments ADD COLUMN spared_starts INTEGER;
