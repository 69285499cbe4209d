//! Chooses the earlier experiment that a new one is compared with.

use std::collections::HashSet;

use itertools::Itertools;

use super::Queue;
use crate::base::error::Result;
use crate::base::state::State;
use crate::experiment::plan::{Against, Plan};
use crate::experiment::spec::Spec;
use crate::stats::{ALPHA, launches_for_gate, smallest_p};

impl Queue {
    /// Pins `against` to one experiment, and refuses a gate that could never trip against it.
    pub(super) async fn find_baseline(&self, spec: &Spec, plan: &mut Plan) -> Result<()> {
        let Some(compare) = &mut plan.outline.compare else {
            return Ok(());
        };
        let (field, keys) = (
            &spec.locations.against,
            plan.points
                .iter()
                .map(|point| point.key.as_str())
                .collect_vec(),
        );
        let id = match &compare.against {
            None => return Ok(()),
            Some(Against::Experiment(id)) => *id,
            Some(Against::Labels(labels)) => {
                let none = || {
                    field.must("matches nothing: no finished experiment has these labels and one of these points").help("run the baseline first")
                };
                self.store
                    .latest_with(labels, &keys)
                    .await?
                    .ok_or_else(none)?
            }
        };
        let baseline = self
            .reports
            .results(id)
            .await
            .map_err(|error| field.must(format!("matches nothing: {error}")))?;
        let keys: HashSet<&str> = keys.into_iter().collect();
        let matched = baseline
            .points
            .iter()
            .filter(|point| point.state == State::Passed && keys.contains(&*point.point.key))
            .map(|point| point.launches)
            .collect_vec();
        let Some(&launches) = matched.iter().max() else {
            return Err(field
                .must(format!(
                    "matches nothing: experiment {id} has measured none of these points"
                ))
                .into());
        };
        compare.against = Some(Against::Experiment(id));
        if compare.fail_if_slower.is_some() {
            let own = &mut plan.outline.launches;
            let Some(enough) = (own.min..=own.max)
                .find(|&own| smallest_p(own, launches) * matched.len() as f64 <= ALPHA)
            else {
                let message = format!(
                    "with {} `launches` against the baseline's {launches}, the gate could never trip",
                    own.max
                );
                return Err(spec
                    .locations
                    .launches
                    .error(message)
                    .help(format!(
                        "both need at least {}",
                        launches_for_gate(matched.len())
                    ))
                    .into());
            };
            own.min = enough;
        }
        Ok(())
    }
}
