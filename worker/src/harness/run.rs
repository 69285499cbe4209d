//! Takes one launch from its command line to its exit status.

use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};

use ranksweep_protocol::{Measurement, arguments, records};
use rustix::process::{Signal, set_parent_process_death_signal};

use super::command_line::read_point;
use super::kernel::Entry;
use super::launch::Launch;
use super::point::Point;
use super::starter::Starter;
use super::{display, hosts};
use crate::comm::{Comm, Session, print_error};

const CHECK_FAILED: i32 = 1;
pub const BAD_INPUT: i32 = 2;

/// Why the ranks do not start a point.
#[derive(Debug, thiserror::Error)]
enum Objection {
    /// Holds the error of the lowest rank that had one.
    #[error("{0}")]
    OfOneRank(String),
    #[error("the ranks were given different parameters: give all the same")]
    DifferentPoints,
}

/// Runs `[--records] KERNEL NAME=VALUE...` on this rank.
pub fn run(kernels: &[Entry], words: &[String]) -> ! {
    let as_records = words
        .first()
        .is_some_and(|word| word == arguments::RECORDS_FLAG);
    let starter = Starter::detect();
    if as_records || starter.is_some() {
        // Ranks have process groups of their own, so nothing else ends them if mpirun is killed.
        set_parent_process_death_signal(Some(Signal::KILL)).expect("SIGKILL is a valid signal");
    }
    let point = read_point(kernels, &words[usize::from(as_records)..], !as_records);
    let session = match &point {
        Ok(Point { kernel, .. }) => Session::start(kernel.uses_threads(), kernel.mca()),
        Err(_) => Session::start(false, &[]),
    };
    let world = session.world();

    if let Some(starter) = starter
        && let Some(explanation) = starter.mismatch(world.size())
    {
        // Each rank is now rank 0 of a world of its own. Only the starter's rank 0 fails, or the
        // starter might kill it for another's failure before it has printed the explanation.
        if starter.rank != 0 {
            session.exit(0);
        }
        refuse(session, explanation);
    }

    let hosts = hosts::survey(world);
    let accepted = agree(world, point).and_then(|point| {
        let assessment = point.assess(&hosts::layout(&hosts));
        agree(world, assessment.map(|_| point))
    });
    let point = match accepted {
        Ok(point) => point,
        Err(objection) => refuse(session, objection),
    };

    let mut launch = Launch::new(world, hosts);
    assert!(
        !launch.fault.is("panic"),
        "rank {} was made to panic",
        world.rank()
    );
    point.kernel.run(&mut launch);
    let measurement = launch.finish(point.info);
    if world.rank() == 0 {
        print_result(&point, &measurement, as_records);
    }
    let all_passed = measurement.checks.iter().all(|check| check.passed);
    session.exit(if all_passed { 0 } else { CHECK_FAILED })
}

fn print_result(point: &Point<'_>, measurement: &Measurement, as_records: bool) {
    if as_records {
        for line in records::encode(measurement) {
            println!("{line}");
        }
    } else {
        print!(
            "{}",
            display::measurement(point.info, &point.values, measurement)
        );
    }
    if let Some(check) = measurement.checks.iter().find(|check| !check.passed) {
        let evidence = display::evidence(check);
        print_error(format_args!("check `{}` failed: {evidence}", check.name));
    }
}

/// Prints `reason` once, and ends the launch. Collective.
fn refuse(session: Session, reason: impl Display) -> ! {
    if session.world().rank() == 0 {
        print_error(reason);
    }
    session.exit(BAD_INPUT)
}

/// Returns the point if every rank has the same one, and else the same objection on every rank.
/// Collective.
///
/// A rank that left alone would hang the rest.
fn agree(world: Comm, point: Result<Point<'_>, impl Display>) -> Result<Point<'_>, Objection> {
    let error_of_this_rank = point.as_ref().err().map(ToString::to_string);
    if let Some(message) = world.first(error_of_this_rank) {
        return Err(Objection::OfOneRank(message));
    }
    let Ok(point) = point else {
        unreachable!("an error of this rank has been returned above")
    };
    let mut hasher = DefaultHasher::new();
    (&point.info.name, arguments::encode(&point.values)).hash(&mut hasher);
    let hash = hasher.finish();
    if world.all_gather(hash).iter().any(|&other| other != hash) {
        return Err(Objection::DifferentPoints);
    }
    Ok(point)
}
