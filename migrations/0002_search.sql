-- What searches look through, by the id of its row. Trigrams find any part of a text without a scan.

CREATE VIRTUAL TABLE experiments_text USING fts5 (text, tokenize = 'trigram', columnsize = 0);
INSERT INTO experiments_text (rowid, text) SELECT id, name || labels || kernels FROM experiments;

CREATE TRIGGER experiment_added AFTER INSERT ON experiments BEGIN
    INSERT INTO experiments_text (rowid, text) VALUES (new.id, new.name || new.labels || new.kernels);
END;
CREATE TRIGGER experiment_deleted AFTER DELETE ON experiments BEGIN
    DELETE FROM experiments_text WHERE rowid = old.id;
END;

CREATE VIRTUAL TABLE series_text USING fts5 (text, tokenize = 'trigram', columnsize = 0);
INSERT INTO series_text (rowid, text) SELECT id, label FROM series;

CREATE TRIGGER series_added AFTER INSERT ON series BEGIN
    INSERT INTO series_text (rowid, text) VALUES (new.id, new.label);
END;
CREATE TRIGGER series_relabelled AFTER UPDATE OF label ON series WHEN new.label <> old.label BEGIN
    UPDATE series_text SET text = new.label WHERE rowid = new.id;
END;
CREATE TRIGGER series_deleted AFTER DELETE ON series BEGIN
    DELETE FROM series_text WHERE rowid = old.id;
END;

CREATE INDEX series_by_machine ON series (machine);
CREATE INDEX series_by_track ON series (track);
CREATE INDEX experiments_by_state ON experiments (state);
