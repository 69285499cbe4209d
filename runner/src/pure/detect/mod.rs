//! Finds where a history changed level.
