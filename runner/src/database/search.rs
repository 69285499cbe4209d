//! Builds the queries of lists that can be searched. Each names only the filters that are given,
//! since SQLite uses no index for a condition that a null switches off.

use itertools::Itertools;
use sqlx::{QueryBuilder, Sqlite};

/// Further words are searched for as one phrase, since SQLite limits a query's depth.
const MOST_WORDS: usize = 32;

/// A query up to and including a `WHERE` condition, to which more are added with `AND`.
pub struct Search {
    pub sql: QueryBuilder<Sqlite>,
    /// The rows' id, as the column to page and order by.
    pub id: &'static str,
}

impl Search {
    /// Selects the ids of the rows of `table`, as `s`, whose entry in `{table}_text` holds each
    /// word of `text`. A whole statement then fetches the rows by their ids.
    pub fn for_ids(table: &'static str, text: Option<&str>) -> Self {
        let mut sql = QueryBuilder::new("SELECT ");
        sql.push("s.id");
        let words = words_of(text.unwrap_or_default());
        if words.is_empty() {
            sql.push(format_args!(" FROM {table} s WHERE true"));
            return Self { sql, id: "s.id" };
        }
        sql.push(format_args!(
            " FROM {table}_text t CROSS JOIN {table} s ON s.id = t.rowid WHERE true"
        ));
        let (indexed, scanned): (Vec<_>, Vec<_>) = words.iter().partition(|word| word.is_indexed());
        if !indexed.is_empty() {
            let query = indexed.iter().map(|word| word.index_query()).join(" AND ");
            sql.push(" AND t.text MATCH ").push_bind(query);
        }
        for word in scanned {
            sql.push(" AND (s.id IS ").push_bind(word.id);
            for spelling in &word.spellings {
                sql.push(" OR instr(lower(t.text), lower(");
                sql.push_bind(spelling).push("))");
            }
            sql.push(")");
        }
        Self { sql, id: "t.rowid" }
    }
}

fn words_of(text: &str) -> Vec<Word> {
    let spaced = text.split_whitespace().join(" ");
    let words = spaced.splitn(MOST_WORDS, ' ');
    let words = words.filter(|word| !word.is_empty());
    words.map(Word::new).collect()
}

/// One word of a search.
struct Word {
    /// A row matches if its text holds any of these.
    spellings: Vec<String>,
    /// The row that a word such as `#2` names, which matches too.
    id: Option<i64>,
}

impl Word {
    fn new(typed: &str) -> Self {
        // Pages end a text that they cut short with an ellipsis.
        let text = typed.strip_suffix('…').filter(|rest| !rest.is_empty());
        let text = text.unwrap_or(typed);
        let mut spellings = vec![text.to_owned()];
        // Labels are shown as `KEY=VALUE`, and stored as JSON.
        if let Some((key, value)) = text.split_once('=') {
            let escaped_value = value.replace('\\', "\\\\").replace('"', "\\\"");
            spellings.push(format!("{key}\":\"{escaped_value}"));
        }
        let id = text.strip_prefix('#').and_then(|id| id.parse().ok());
        Self { spellings, id }
    }

    /// The index knows no ids and no text shorter than a trigram, and its queries end at a NUL.
    fn is_indexed(&self) -> bool {
        let suits_index = |text: &String| text.chars().count() >= 3 && !text.contains('\0');
        self.id.is_none() && self.spellings.iter().all(suits_index)
    }

    fn index_query(&self) -> String {
        let phrase = |text: &String| format!("\"{}\"", text.replace('"', "\"\""));
        format!("({})", self.spellings.iter().map(phrase).join(" OR "))
    }
}
