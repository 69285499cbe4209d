//! Every SQL statement in the source is compiled against the schema that the migrations give.
//!
//! This stands in for sqlx's macros, which would need a database, or a cache of one, at build time.
//! The few queries that are put together at run time have tests beside them that run every form.

use regex::Regex;
use sqlx::{AssertSqlSafe, Connection, SqliteConnection};

use super::literals;
use super::source::{self, ModulePath};

/// Each statement that a string literal holds, with the module that it is in.
fn statements() -> Vec<(ModulePath, String)> {
    let statement_start =
        Regex::new(r"^\s*(SELECT|INSERT|REPLACE|UPDATE|DELETE|WITH)\s+\S").unwrap();
    let mut statements = Vec::new();
    for module in source::runner() {
        for sql in literals::of(&module)
            .iter()
            .filter(|text| statement_start.is_match(text))
        {
            let parts = sql
                .split(';')
                .map(str::trim)
                .filter(|part| !part.is_empty());
            statements.extend(parts.map(|part| (module.path.clone(), part.to_owned())));
        }
    }
    assert!(statements.len() > 80, "most statements were not found");
    statements
}

#[tokio::test]
async fn every_statement_fits_the_schema() {
    let mut database = SqliteConnection::connect("sqlite::memory:").await.unwrap();
    sqlx::migrate!().run(&mut database).await.unwrap();
    let mut misfits = String::new();
    for (module, sql) in statements() {
        // EXPLAIN compiles a statement without running it.
        let explain = sqlx::query(AssertSqlSafe(format!("EXPLAIN {sql}")));
        if let Err(error) = explain.fetch_all(&mut database).await {
            misfits += &format!("{}: {error}\n    {sql}\n", module.join("::"));
        }
    }
    assert!(misfits.is_empty(), "{misfits}");
}

#[test]
fn every_statement_names_its_columns() {
    let insert_without_columns =
        Regex::new(r"(INSERT|REPLACE)( OR \w+)? INTO \w+\s+(VALUES|SELECT|WITH)").unwrap();
    let all_columns = Regex::new(r"(SELECT|RETURNING|,)\s+(\w+\.)?\*").unwrap();
    let mut unnamed = statements();
    unnamed.retain(|(_, sql)| insert_without_columns.is_match(sql) || all_columns.is_match(sql));
    assert!(unnamed.is_empty(), "{unnamed:#?}");
}

#[test]
fn sql_is_only_in_files_for_sql() {
    let mut misplaced = statements();
    misplaced.retain(|(module, _)| {
        !module
            .iter()
            .any(|name| name == "sql" || name == "database")
    });
    assert!(misplaced.is_empty(), "{misplaced:#?}");
}
