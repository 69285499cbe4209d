//! What is known of the nodes and limits that a launcher's next job will meet, and which launches
//! share that job.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::spool::Manifest;
use crate::base::limits;
use crate::launch::batch::Order;
use crate::launch::schedulers::{Excess, Partition};

/// A limit that was found by trying is tried again after this, since a site may raise it.
const LESSON_LASTS: Duration = Duration::from_secs(3600);

/// Schedulers count a job's time in minutes.
const SHORTEST_JOB: f64 = 60.0;

/// The outlook of each kind of job, by its machine and its options.
#[derive(Default)]
pub struct Outlooks(Mutex<HashMap<Vec<String>, SharedOutlook>>);

impl Outlooks {
    pub fn of(&self, machine: &str, mut job_options: Vec<String>) -> SharedOutlook {
        job_options.push(machine.into());
        let mut outlooks = self.0.lock().expect("nothing panics under this lock");
        outlooks.entry(job_options).or_default().clone()
    }
}

#[derive(Clone, Default)]
pub struct SharedOutlook(Arc<Mutex<Outlook>>);

impl SharedOutlook {
    pub fn lock(&self) -> MutexGuard<'_, Outlook> {
        self.0.lock().expect("nothing panics under this lock")
    }
}

/// It only saves attempts, so nothing is lost with it when the service stops.
#[derive(Default)]
pub struct Outlook {
    usable_hosts: usize,
    /// Why each of the other hosts cannot be used.
    unavailable: HashMap<String, String>,
    /// The limit that the scheduler states.
    pub most_nodes: Option<usize>,
    learnt_nodes: Option<Lesson<usize>>,
    learnt_seconds: Option<Lesson<f64>>,
}

/// A limit that the scheduler does not state, and that a refusal has shown.
#[derive(Clone, Copy)]
struct Lesson<T> {
    limit: T,
    learnt_at: Instant,
}

impl<T> Lesson<T> {
    fn new(limit: T) -> Self {
        let learnt_at = Instant::now();
        Self { limit, learnt_at }
    }

    fn if_recent(self) -> Option<T> {
        (self.learnt_at.elapsed() < LESSON_LASTS).then_some(self.limit)
    }
}

impl Outlook {
    pub fn note_hosts(&mut self, partition: &Partition) {
        self.usable_hosts = partition.hosts.len();
        self.unavailable = partition.unavailable.iter().cloned().collect();
    }

    /// Whether a launch cannot start until some host comes back.
    pub fn is_blocked(&self, order: &Order) -> bool {
        let nodes = order.point.ranks_by_host.len();
        let all_hosts = self.usable_hosts + self.unavailable.len();
        let mut pinned = order.point.placement.pinned.iter();
        pinned.any(|host| self.unavailable.contains_key(host))
            || (self.usable_hosts + 1..=all_hosts).contains(&nodes)
    }

    /// Keeps the launches for the next job: the first that can start, and those that can share its
    /// nodes. If none can start, all are kept.
    pub fn choose<'a>(&self, queued: &[&'a Order]) -> Vec<&'a Order> {
        let mut ready = queued.to_vec();
        ready.retain(|order| !self.is_blocked(order));
        let Some(&first) = ready.first() else {
            return queued.to_vec();
        };
        let first_pinned = &first.point.placement.pinned;
        let nodes = first.point.ranks_by_host.len();
        ready.retain(|order| {
            order.point.ranks_by_host.len() == nodes
                && order.point.placement.pinned.len() == first_pinned.len()
        });
        // A job for each node leaves none idle. A job for each pair would be far too many.
        let most_hosts = match first_pinned.len() {
            0 | 1 => nodes,
            _ => self.largest_pool().max(nodes),
        };
        let mut pool = BTreeSet::new();
        ready.retain(|order| {
            let pinned = &order.point.placement.pinned;
            let added = pinned.iter().filter(|host| !pool.contains(host)).count();
            let fits = pool.len() + added <= most_hosts;
            if fits {
                pool.extend(pinned);
            }
            fits
        });
        ready
    }

    fn largest_pool(&self) -> usize {
        let learnt = self.learnt_nodes.and_then(Lesson::if_recent);
        let known_limits = learnt.into_iter().chain(self.most_nodes);
        known_limits.fold(limits::HOSTS_PER_JOB_OF_PAIRS, usize::min)
    }

    /// The longest job that is worth asking for, if a longer one has been refused.
    pub fn longest_job(&self) -> Option<f64> {
        self.learnt_seconds.and_then(Lesson::if_recent)
    }

    /// Has later jobs ask for less than one that was too large. Gives `false` if they cannot.
    pub fn shrink(&mut self, excess: Excess, manifest: &Manifest) -> bool {
        let Some(first) = manifest.jobs.first() else {
            return false;
        };
        match excess {
            Excess::Nodes if manifest.nodes() > manifest.nodes_per_launch() => {
                self.learnt_nodes = Some(Lesson::new(manifest.nodes() / 2));
            }
            Excess::Time if manifest.is_time_fitted && manifest.time_limit > SHORTEST_JOB => {
                // Halving must not skip the shortest job that still holds a whole `timeout`.
                let whole_launch = first.order.timeout + SHORTEST_JOB;
                let shortest = if manifest.time_limit > whole_launch {
                    whole_launch
                } else {
                    SHORTEST_JOB
                };
                let half = (manifest.time_limit / 2.0 / SHORTEST_JOB).floor() * SHORTEST_JOB;
                self.learnt_seconds = Some(Lesson::new(half.max(shortest)));
            }
            Excess::Nodes | Excess::Time => return false,
        }
        true
    }

    /// Lists the unavailable hosts that these launches are pinned to, each with the reason.
    ///
    /// While no host at all is usable, the trouble is not one of single hosts, and none is listed.
    pub fn hosts_to_skip(&self, orders: &[Order]) -> Vec<(String, String)> {
        if self.usable_hosts == 0 {
            return Vec::new();
        }
        let pinned = orders
            .iter()
            .flat_map(|order| &order.point.placement.pinned);
        let with_reason = |host: &String| Some((host.clone(), self.unavailable.get(host)?.clone()));
        pinned.unique().filter_map(with_reason).collect()
    }

    /// Says why a launch that is blocked has to wait.
    pub fn describe_shortage(&self) -> String {
        const MOST_NAMED: usize = 5;
        let hosts = self.unavailable.iter().sorted().take(MOST_NAMED);
        format!(
            "it needs nodes that are not usable now, as {} of {} are not: {}",
            self.unavailable.len(),
            self.unavailable.len() + self.usable_hosts,
            hosts
                .map(|(host, why)| format!("{host} is {why}"))
                .join(", ")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::ids::LaunchId;
    use crate::experiment::plan::{Point, round_order};

    /// Counts the jobs that six rounds of all pairs of these hosts take.
    fn jobs_for_all_pairs(hosts: usize, outlook: &Outlook) -> usize {
        let pairs = (0..hosts).map(|host| format!("n{host}")).combinations(2);
        let points = pairs.map(|pinned| {
            let mut point = Point {
                ranks_by_host: vec![1, 1],
                ..Point::default()
            };
            point.placement.pinned = pinned;
            point
        });
        let points = points.collect_vec();
        let indices = (0..points.len()).collect_vec();
        let launches = (0..6).flat_map(|round| round_order(1, round, &indices));
        let order_of = |(id, index): (i64, usize)| Order {
            launch: LaunchId(id),
            attempt: 1,
            round: 0,
            point: points[index].clone(),
            needs: None,
            timeout: 1.0,
            expected_wall: None,
            is_profiled: false,
        };
        let mut queue = (0..).zip(launches).map(order_of).collect_vec();
        let mut jobs = 0;
        while !queue.is_empty() {
            let chosen = outlook.choose(&queue.iter().take(2000).collect_vec());
            let pool = chosen
                .iter()
                .flat_map(|order| &order.point.placement.pinned);
            assert!(pool.unique().count() <= outlook.largest_pool());
            let chosen: BTreeSet<i64> = chosen.iter().map(|order| order.launch.0).collect();
            queue.retain(|order| !chosen.contains(&order.launch.0));
            jobs += 1;
        }
        jobs
    }

    #[test]
    fn the_pairs_of_64_hosts_share_a_few_jobs_within_the_limit_on_nodes() {
        assert_eq!(jobs_for_all_pairs(64, &Outlook::default()), 7);
        let limited = Outlook {
            most_nodes: Some(32),
            ..Outlook::default()
        };
        assert!(jobs_for_all_pairs(64, &limited) < 100);
    }
}
