//! Finds hosts for a point of the launcher `allocation` in the job of the day.
//!
//! That may be another job than the one in which the point was planned. Its layout stays as planned.

use itertools::Itertools;

use crate::base::surrounding_job::{self, JobError, JobHost, SurroundingJob};
use crate::experiment::plan::Point;
use crate::experiment::settings::LauncherSettings;

/// Why a point must wait for another job.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum JobMisfit {
    #[error("its launcher `allocation` needs a job's hosts, but {0}")]
    NoJob(#[from] JobError),
    #[error("it runs on the machine `{planned}`, and this job is on `{current}`")]
    OtherMachine { planned: String, current: String },
    #[error("it must run on the host {0}, which this job does not have")]
    NoSuchHost(String),
    #[error("it needs hosts with {} cores, which this job does not have", .0.iter().join(" + "))]
    TooSmall(Vec<u32>),
}

/// Gives the host for each of a point's counts of ranks, in the job around this process.
pub fn in_current_job(
    point: &Point,
    settings: &LauncherSettings,
) -> Result<Vec<String>, JobMisfit> {
    choose(point, &settings.machine, surrounding_job::current()?)
}

fn choose(point: &Point, machine: &str, job: &SurroundingJob) -> Result<Vec<String>, JobMisfit> {
    if job.machine != machine {
        return Err(JobMisfit::OtherMachine {
            planned: machine.into(),
            current: job.machine.clone(),
        });
    }
    let pinned = &point.placement.pinned;
    let is_in_job = |name: &String| job.hosts.iter().any(|host| host.name == *name);
    if let Some(missing) = pinned.iter().find(|name| !is_in_job(name)) {
        return Err(JobMisfit::NoSuchHost(missing.clone()));
    }
    let is_allowed = |host: &&JobHost| pinned.is_empty() || pinned.contains(&host.name);
    // In a job, Open MPI numbers the ranks in the job's order of hosts, whatever it is told.
    let mut later_hosts = job.hosts.iter().filter(is_allowed);
    let needs = needed_cores(point);
    let next_with = |&cores: &u32| Some(later_hosts.find(|host| host.slots >= cores)?.name.clone());
    let chosen: Option<Vec<String>> = needs.iter().map(next_with).collect();
    chosen.ok_or(JobMisfit::TooSmall(needs))
}

/// A point that was planned as oversubscribed is marked so, and takes any host.
fn needed_cores(point: &Point) -> Vec<u32> {
    let threads = point.placement.threads.unwrap_or(1);
    let need = |&ranks: &u32| {
        if point.oversubscribed {
            1
        } else {
            ranks * threads
        }
    };
    point.ranks_by_host.iter().map(need).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(slots_of_a: u32, slots_of_b: u32) -> SurroundingJob {
        let host = |name: &str, slots| JobHost {
            name: name.into(),
            slots,
        };
        SurroundingJob {
            is_slurm: false,
            machine: "alps".into(),
            hosts: vec![host("a", slots_of_a), host("b", slots_of_b)],
        }
    }

    fn point(ranks_by_host: &[u32]) -> Point {
        Point {
            ranks_by_host: ranks_by_host.into(),
            ..Point::default()
        }
    }

    #[test]
    fn a_layout_keeps_its_counts_on_hosts_that_have_the_cores() {
        let hosts = |point: &Point, job| choose(point, "alps", &job).map(|hosts| hosts.join(" "));
        assert_eq!(hosts(&point(&[4, 2]), job(4, 4)).unwrap(), "a b");
        assert_eq!(hosts(&point(&[4]), job(2, 4)).unwrap(), "b");
        let too_small = |needs: &[u32]| Err(JobMisfit::TooSmall(needs.into()));
        assert_eq!(hosts(&point(&[4, 4]), job(8, 2)), too_small(&[4, 4]));
        assert_eq!(hosts(&point(&[1, 1, 1]), job(8, 8)), too_small(&[1, 1, 1]));
        assert_eq!(hosts(&point(&[2, 4]), job(4, 2)), too_small(&[2, 4]));
        let mut threaded = point(&[2]);
        threaded.placement.threads = Some(3);
        assert_eq!(hosts(&threaded, job(4, 4)), too_small(&[6]));
    }
}
