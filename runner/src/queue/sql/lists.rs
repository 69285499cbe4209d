//! Lists experiments. The query is put together from the filters that are given.

use serde_json::json;
use sqlx::{QueryBuilder, Sqlite};

use super::experiments;
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::database::search::Search;
use crate::database::{page, page_size};
use crate::queue::store::QueueStore;
use crate::queue::{ExperimentFilter, ExperimentPage};

impl QueueStore {
    pub async fn experiments(&self, filter: &ExperimentFilter) -> Result<ExperimentPage> {
        let size = page_size(filter.limit);
        // One snapshot, so that each experiment is still in the state for which it was chosen.
        let mut snapshot = self.database.readers.begin().await?;
        let mut ids: Vec<ExperimentId> = matching_ids(filter, size + 1)
            .build_query_scalar()
            .fetch_all(&mut *snapshot)
            .await?;
        let next = page(&mut ids, size, |&last| last);
        let experiments = experiments::with_ids(&mut snapshot, &ids).await?;
        Ok(ExperimentPage { experiments, next })
    }
}

/// A filter's `KEY=VALUE`, or a bare `KEY` that any value matches.
struct LabelFilter<'a> {
    key: &'a str,
    value: Option<&'a str>,
}

impl<'a> LabelFilter<'a> {
    fn parse(text: &'a str) -> Self {
        let mut parts = text.splitn(2, '=');
        Self {
            key: parts.next().unwrap_or_default(),
            value: parts.next(),
        }
    }

    /// Text that the stored labels of every match contain. Searching for it narrows the rows.
    fn stored_text(&self) -> String {
        json!(self.value.unwrap_or(self.key)).to_string()
    }
}

fn matching_ids(filter: &ExperimentFilter, most: u32) -> QueryBuilder<Sqlite> {
    let label = filter.label.as_deref().map(LabelFilter::parse);
    let label_text = label.as_ref().map(LabelFilter::stored_text);
    let text = filter.search.as_deref().or(label_text.as_deref());
    let Search { mut sql, id } = Search::for_ids("experiments", text);
    if let Some(before) = filter.before {
        sql.push(format_args!(" AND {id} < ")).push_bind(before);
    }
    if filter.state.as_deref() == Some("active") {
        sql.push(
            " AND s.id IN (
                SELECT id FROM experiments INDEXED BY experiments_active WHERE finished_at IS NULL
            )",
        );
    } else if let Some(state) = &filter.state {
        sql.push(" AND state = ").push_bind(state);
    }
    if let Some(label) = label {
        sql.push(" AND EXISTS (SELECT 1 FROM json_each(labels) WHERE key = ");
        sql.push_bind(label.key);
        if let Some(value) = label.value {
            sql.push(" AND value = ").push_bind(value);
        }
        sql.push(")");
    }
    sql.push(format_args!(" ORDER BY {id} DESC LIMIT "));
    sql.push_bind(most);
    sql
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;
    use crate::database::Database;

    #[tokio::test]
    async fn every_form_of_the_query_finds_the_experiment_that_matches() {
        let folder = tempfile::tempdir().unwrap();
        let database = Database::open(folder.path(), false).await.unwrap();
        let sql = r#"
            INSERT INTO experiments (
                uid, name, labels, kernels, state, priority, origin, submitted_at, not_before, points
            )
            VALUES ('uid', 'halo', '{"branch":"main"}', '[]', 'queued', 0, 'user', 0, 0, 0)"#;
        sqlx::query(sql).execute(&database.writer).await.unwrap();
        let store = QueueStore::new(database);

        let states = [None, Some("active"), Some("queued"), Some("failed")];
        let searches = [None, Some("ha"), Some("halo"), Some("ring")];
        let labels = [None, Some("branch"), Some("branch=main"), Some("branch=x")];
        let befores = [None, Some(ExperimentId(2)), Some(ExperimentId(1))];
        for (state, search, label, before) in iproduct!(states, searches, labels, befores) {
            let filter = ExperimentFilter {
                state: state.map(Into::into),
                search: search.map(Into::into),
                label: label.map(Into::into),
                before,
                limit: None,
            };
            let matches = state != Some("failed")
                && search != Some("ring")
                && label != Some("branch=x")
                && before != Some(ExperimentId(1));
            let page = store.experiments(&filter).await.unwrap();
            assert_eq!(page.experiments.len(), usize::from(matches), "{filter:?}");
        }
    }
}
