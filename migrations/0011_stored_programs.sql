-- The programs that came in an experiment's own file. A text refers to one by its id. Each
-- experiment and schedule that does so has a row, so the id is good for as long as one of them
-- is there. An import adds none. They can hold secrets.
CREATE TABLE stored_programs (
    id         TEXT NOT NULL,
    name       TEXT NOT NULL,
    experiment INTEGER REFERENCES experiments ON DELETE CASCADE,
    schedule   TEXT REFERENCES schedules ON DELETE CASCADE,
    content    TEXT NOT NULL, -- JSON
    CHECK ((experiment IS NULL) <> (schedule IS NULL))
) STRICT;
CREATE INDEX stored_programs_by_id ON stored_programs (id);
CREATE INDEX stored_programs_by_name ON stored_programs (name, experiment);
CREATE INDEX stored_programs_by_experiment ON stored_programs (experiment);
CREATE INDEX stored_programs_by_schedule ON stored_programs (schedule);

-- An id is a digest of a program and of this, so that it tells nothing of the program's secrets.
CREATE TABLE stored_programs_salt (salt TEXT NOT NULL) STRICT;
INSERT INTO stored_programs_salt (salt) VALUES (hex(randomblob(24)));
