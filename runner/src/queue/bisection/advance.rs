//! Queues a bisection's next probe.

use crate::base::error::Result;
use crate::experiment::plan::Bisection;
use crate::queue::{NewPoint, Queue};
use crate::report::Results;

impl Queue {
    /// Stores what a bisection knows, and queues the last of its probes.
    pub(in crate::queue) async fn queue_probe(
        &self,
        results: &Results,
        bisection: &Bisection,
    ) -> Result<()> {
        let id = results.id;
        let index = bisection.probes.len() - 1;
        let probe = &bisection.probes[index];
        let planned = bisection.followed.as_ref().map_or(0, |it| it.planned);
        // The first probe has two points for each planned one, in their order.
        let first = self.store.points(id).await?.swap_remove(2 * planned);
        let points = [probe.pair.earlier, probe.pair.later].map(|place| NewPoint {
            point: bisection.launched_point(planned, index, place),
            machine: first.machine.clone(),
            needs: None,
            expected_wall: first.expected_wall,
        });
        let seed = results.outline.seed.unwrap_or(0);
        self.store
            .add_probe(id, bisection, &points, seed, probe.rounds)
            .await?;
        tracing::info!(experiment = %id, purpose = %probe.purpose, "a probe was added");
        Ok(())
    }
}
