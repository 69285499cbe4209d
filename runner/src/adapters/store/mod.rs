//! The SQLite database: the queue and every result. All SQL is here.
