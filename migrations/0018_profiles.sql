-- A profiled launch is an extra one. It has no readings or rows, and is in no tally.
ALTER TABLE launches ADD COLUMN is_profiled INTEGER NOT NULL DEFAULT 0;

-- JSON: the launch's profile, or why it gave none. Null if the profiler was not started.
ALTER TABLE results ADD COLUMN profile TEXT;
