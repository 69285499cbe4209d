-- JSON: the limits that its experiment held it to, with its margin and verdict. Null without any.
ALTER TABLE observations ADD COLUMN required TEXT;
