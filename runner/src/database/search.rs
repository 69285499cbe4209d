//! Builds the queries of lists that can be searched. Each names only the filters that are given,
//! since SQLite uses no index for a condition that a null switches off.

use sqlx::{QueryBuilder, Sqlite};

/// A query up to and including a `WHERE` condition, to which more are added with `AND`.
pub struct Search {
    pub sql: QueryBuilder<Sqlite>,
    /// The rows' id, as the column to page and order by.
    pub id: &'static str,
}

impl Search {
    /// Selects the ids of the rows of `table`, as `s`, whose entry in `{table}_text` holds `text`.
    /// A whole statement then fetches the rows by their ids.
    pub fn for_ids(table: &'static str, text: Option<&str>) -> Self {
        let mut sql = QueryBuilder::new("SELECT ");
        sql.push("s.id");
        let Some(text) = text.filter(|text| !text.is_empty()) else {
            sql.push(format_args!(" FROM {table} s WHERE true"));
            return Self { sql, id: "s.id" };
        };
        sql.push(format_args!(
            " FROM {table}_text t CROSS JOIN {table} s ON s.id = t.rowid WHERE "
        ));
        // The index knows no text shorter than a trigram, and its queries end at a NUL.
        if text.chars().count() < 3 || text.contains('\0') {
            sql.push("instr(lower(t.text), lower(");
            sql.push_bind(text);
            sql.push("))");
        } else {
            let phrase = format!("\"{}\"", text.replace('"', "\"\""));
            sql.push("t.text MATCH ").push_bind(phrase);
        }
        Self { sql, id: "t.rowid" }
    }
}
