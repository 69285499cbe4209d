-- The changes in each series, as they were last worked out. Triggers count every write that bears
-- on them, so the stored changes are current exactly when `analysed` equals `revision`.
CREATE TABLE analyses (
    series   INTEGER PRIMARY KEY REFERENCES series ON DELETE CASCADE,
    revision INTEGER NOT NULL DEFAULT 1,
    analysed INTEGER NOT NULL DEFAULT 0,
    changes  TEXT NOT NULL DEFAULT '[]' -- JSON
) STRICT;
INSERT INTO analyses (series) SELECT id FROM series;

CREATE TRIGGER analysis_added AFTER INSERT ON series BEGIN
    INSERT INTO analyses (series) VALUES (new.id);
END;
CREATE TRIGGER series_turned AFTER UPDATE OF better ON series WHEN new.better <> old.better BEGIN
    UPDATE analyses SET revision = revision + 1 WHERE series = new.id;
END;

-- Every write counts, also to a series that is outdated already: an analysis may be under way.
CREATE TRIGGER observation_added AFTER INSERT ON observations BEGIN
    UPDATE analyses SET revision = revision + 1 WHERE series = new.series;
END;
CREATE TRIGGER observation_changed AFTER UPDATE ON observations BEGIN
    UPDATE analyses SET revision = revision + 1 WHERE series IN (old.series, new.series);
END;
CREATE TRIGGER observation_deleted AFTER DELETE ON observations BEGIN
    UPDATE analyses SET revision = revision + 1 WHERE series = old.series;
END;
