-- The programs and launchers that an experiment runs, as they were when it was submitted.
-- They can hold secrets. An imported experiment has none, and nor has one from format 2 until it runs.
CREATE TABLE definitions (
    experiment INTEGER PRIMARY KEY REFERENCES experiments ON DELETE CASCADE,
    content    TEXT NOT NULL -- JSON
) STRICT;
