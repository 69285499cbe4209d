//! The dry run of undoing an import.

use super::experiments::add_comparisons;
use super::sql;
use super::types::ConsequenceKind::{Experiments, Notes, Observations, Series};
use super::types::Consequences;
use crate::base::error::Result;
use crate::base::ids::ImportId;
use crate::base::units::count;
use crate::service::Service;

impl Service {
    pub async fn dry_run_undo_import(&self, id: ImportId) -> Result<Consequences> {
        let forecast = self.tracking.forecast_undoing(id).await?;
        let undone = &forecast.undone;
        let runs = |number: usize| count(number, "run", "runs");
        let mut all = Consequences::default();

        let number = undone.experiments as usize;
        let text = format!("{}.", count(number, "experiment", "experiments"));
        all.removal(Experiments, number, text);
        let number = undone.runs as usize;
        let text = format!("{} that the import added.", runs(number));
        all.removal(Observations, number, text);
        let number = undone.series as usize;
        all.removal(
            Series,
            number,
            format!("{number} series, with no other run, and any alert that is only on those."),
        );
        let number = undone.notes as usize;
        all.removal(
            Notes,
            number,
            format!("{}.", count(number, "note", "notes")),
        );
        let number = undone.restored_runs as usize;
        let text = format!(
            "Its corrections to {}, which will be as before.",
            runs(number)
        );
        all.removal(Observations, number, text);

        let number = undone.kept_runs as usize;
        let text = format!(
            "{} that a later import has corrected will stay.",
            runs(number)
        );
        all.dependent(Observations, number, text);
        let number = forecast.shortened_series as usize;
        let text = format!(
            "The changes and alerts of {number} series will follow from the runs that stay."
        );
        all.dependent(Series, number, text);
        let referrers = sql::referrers(&self.database, &forecast.removed_experiments).await?;
        add_comparisons(&mut all, &referrers);
        Ok(all)
    }
}
