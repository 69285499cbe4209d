//! Finds the hosts that stand out from their peers, in sweeps over `each` node or pair.

use itertools::Itertools;
use ranksweep_protocol::Better;

use super::results::{MeasuredPoint, Results};
use crate::base::state::State;
use crate::stats::{Estimate, spread};

/// A host stands out when it is worse than a typical one by this share, and by this many spreads.
const MARGIN: f64 = 0.1;
const SPREADS: f64 = 4.0;

/// With this many peers, a host may stand out even if its launches are too few for an interval.
const PEERS_WITHOUT_INTERVAL: usize = 4;

/// A measured point that is pinned to its hosts.
struct PinnedPoint<'a> {
    /// Its place among the experiment's points.
    index: usize,
    measured: &'a MeasuredPoint,
    /// The logarithm of its median, signed so that more is worse.
    badness: f64,
}

/// Gives, for each point that stands out, how many times worse it is than its peers.
///
/// The list is in the order of the points.
pub fn outliers(results: &Results) -> Vec<Option<Estimate>> {
    let groups = results
        .points
        .iter()
        .enumerate()
        .filter_map(|(index, measured)| PinnedPoint::new(index, measured))
        .into_group_map_by(PinnedPoint::group);
    let mut outliers = vec![None; results.points.len()];
    for mut peers in groups.into_values() {
        peers.sort_by(|a, b| a.badness.total_cmp(&b.badness));
        // One slow host of three spoils two pairs of three, so the typical one is on the good side.
        let typical = peers[(peers.len() - 1) / 3].measured;
        let margin = log_margin(&peers);
        let stands_out = |slowdown: &Estimate| {
            let is_sure = match slowdown.low {
                Some(low) => low > 1.0,
                None => peers.len() >= PEERS_WITHOUT_INTERVAL,
            };
            is_sure && slowdown.value.ln() > margin
        };
        for peer in &peers {
            outliers[peer.index] = peer.measured.slowdown_from(typical).filter(stands_out);
        }
    }
    outliers
}

/// The logarithm of the slowdown from which a host stands out. `peers` come the best first.
fn log_margin(peers: &[PinnedPoint]) -> f64 {
    let better_half = &peers[..peers.len().div_ceil(2)];
    let badnesses = better_half.iter().map(|peer| peer.badness).collect_vec();
    // Half of the peers scatter about half as widely as all would, and hold no outlier.
    let scatter = 2.0 * spread(&badnesses).unwrap_or_default();
    MARGIN.ln_1p().max(SPREADS * scatter)
}

impl<'a> PinnedPoint<'a> {
    /// `None` for a point that is not pinned, was dropped, or has no median.
    fn new(index: usize, measured: &'a MeasuredPoint) -> Option<Self> {
        if measured.point.placement.pinned.is_empty() || measured.state == State::Dropped {
            return None;
        }
        let metric = measured.primary()?;
        let badness = match metric.better {
            Better::Lower => metric.median?.ln(),
            Better::Higher => -metric.median?.ln(),
        };
        Some(Self {
            index,
            measured,
            badness,
        })
    }

    /// A text that is the same for points that differ in their hosts alone.
    ///
    /// A sweep that has one of them has them all, so their sweeps make no difference.
    fn group(&self) -> String {
        let point = &self.measured.point;
        format!(
            "{} {} {:?} {:?} {:?} {} {:?}",
            point.kernel,
            point.placement.pinned.len(),
            point.params,
            point.swept,
            point.variant,
            point.placement.ranks,
            point.placement.threads
        )
    }
}
