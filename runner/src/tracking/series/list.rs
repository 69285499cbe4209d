//! Lists series.

use super::types::{ALL_METRICS, SeriesFilter, SeriesPage};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::text::{clip, suggest};
use crate::database::{page, page_size};
use crate::experiment::spec::DEFAULT_TRACK;
use crate::tracking::Tracking;

impl Tracking {
    /// Gives a page of the series that match. A filter that names something unknown is refused.
    pub async fn list_series(&self, filter: &SeriesFilter) -> Result<SeriesPage> {
        let size = page_size(filter.limit);
        let mut ids = self.store.matching_series(filter, size + 1).await?;
        if ids.is_empty() {
            self.check_names(filter).await?;
        }
        let next = page(&mut ids, size, |&id| id);
        let series = self.store.series_with_ids(&ids).await?;
        Ok(SeriesPage { series, next })
    }

    async fn check_names(&self, filter: &SeriesFilter) -> Result<()> {
        if let Some(machine) = &filter.machine {
            let machines = self.store.machines().await?;
            let names: Vec<String> = machines.into_iter().map(|machine| machine.name).collect();
            check_known("machine", machine, &names)?;
        }
        if let Some(track) = &filter.track
            && track != DEFAULT_TRACK
            && !self.store.has_experiment_on_track(track).await?
        {
            check_known("track", track, &self.store.tracks().await?)?;
        }
        if let Some(metric) = &filter.metric
            && metric != ALL_METRICS
        {
            check_known("metric", metric, &self.store.metrics().await?)?;
        }
        if let Some(key) = &filter.point
            && !self.store.has_point(key).await?
        {
            return Err(Error::missing(
                "point with the key",
                format!("`{}`", clip(key, 40)),
            ));
        }
        Ok(())
    }
}

/// Refuses a name that is not among the known ones, and suggests one that is.
pub fn check_known(what: &str, name: &str, known: &[String]) -> Result<()> {
    if known.iter().any(|known| known == name) {
        return Ok(());
    }
    let problem = Diagnostic::new(format!("there is no {what} `{}`", clip(name, 40)))
        .help(suggest(name, known.iter().map(String::as_str)));
    Err(Error::NotFound(problem.to_string()))
}
