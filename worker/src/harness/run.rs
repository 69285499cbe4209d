//! Takes one launch from its command line to its exit status.

use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use ranksweep_protocol::profile::OUTPUT_VARIABLE;
use ranksweep_protocol::{Host, Measurement, arguments, records};
use rustix::process::{Signal, set_parent_process_death_signal};

use super::command_line::read_points;
use super::fault::Fault;
use super::kernel::Entry;
use super::launch::Launch;
use super::point::Point;
use super::starter::Starter;
use super::{display, hosts};
use crate::comm::{Comm, Session, print_error};
use crate::simd::{self, Level};

const CHECK_FAILED: i32 = 1;
pub const BAD_INPUT: i32 = 2;

/// Long enough for the starter to pass on what was printed. It would otherwise take a core from the
/// next point.
const OUTPUT_PAUSE: Duration = Duration::from_micros(500);

/// Why the ranks do not start a point.
#[derive(Debug, thiserror::Error)]
enum Objection {
    /// Holds the error of the lowest rank that had one.
    #[error("{0}")]
    OfOneRank(String),
    #[error("the ranks were given different parameters: give all the same")]
    DifferentPoints,
}

/// Runs `[--records] KERNEL NAME=VALUE... [--then NAME=VALUE...]...` on this rank.
pub fn run(kernels: &[Entry], words: &[String]) -> ! {
    let as_records = words
        .first()
        .is_some_and(|word| word == arguments::RECORDS_FLAG);
    let starter = Starter::detect();
    if as_records || starter.is_some() {
        // Ranks have process groups of their own, so nothing else ends them if mpirun is killed.
        set_parent_process_death_signal(Some(Signal::KILL)).expect("SIGKILL is a valid signal");
    }
    let points = read_points(kernels, &words[usize::from(as_records)..], !as_records);
    let mut session = match points.as_deref() {
        Ok([Point { kernel, .. }, ..]) => Session::start(kernel.uses_threads(), kernel.mca()),
        _ => Session::start(false, &[]),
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

    let points = match agree(world, points) {
        Ok(points) => points,
        Err(objection) => refuse(session, objection),
    };
    let hosts = hosts::survey(world);
    // A profile would count the guard's pause as computing.
    if hosts.len() > 1 && std::env::var_os(OUTPUT_VARIABLE).is_none() {
        session.guard_ending_across_hosts();
    }
    for (index, point) in points.iter().enumerate() {
        if index > 0 {
            session.release_leftovers();
        }
        if points.len() > 1 && as_records {
            announce_point(world, index);
        }
        let measurement = match measure(world, &hosts, point) {
            Ok(measurement) => measurement,
            Err(objection) => refuse(session, objection),
        };
        if world.rank() == 0 {
            print_result(point, &measurement, as_records);
        }
        // What gave a wrong answer may have left messages or damage, so no other point follows it.
        if measurement.checks.iter().any(|check| !check.passed) {
            session.exit(CHECK_FAILED);
        }
    }
    session.exit(0)
}

/// Tells the runner that the point at `index` begins. Collective.
fn announce_point(world: Comm, index: usize) {
    // No rank is in either point while the marker is printed, so a crash lies on its right side.
    world.barrier();
    if world.rank() == 0 {
        println!("{}", records::point_marker(index));
    }
    world.barrier();
    std::thread::sleep(OUTPUT_PAUSE);
}

/// Runs a point, unless it does not fit its hosts. Collective.
fn measure(world: Comm, hosts: &[Host], point: &Point<'_>) -> Result<Measurement, Objection> {
    unless_any_rank_failed(world, point.assess(&hosts::layout(hosts)))?;
    let fault = Fault::for_point(&point.values, world.rank());
    let mut launch = Launch::new(world, hosts.to_vec(), fault);
    launch.fault.stop_this_rank();
    // A level that this CPU lacks is reported by the kernels that ask for it.
    if point.kernel.needs_warm_vector_units()
        && let Ok(level) = Level::selected()
    {
        simd::warm_up(level);
    }
    point.kernel.run(&mut launch);
    Ok(launch.finish(point.info))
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

/// Returns this rank's value, or else the same objection on every rank. Collective.
///
/// A rank that left alone would hang the rest.
fn unless_any_rank_failed<T>(world: Comm, result: Result<T, impl Display>) -> Result<T, Objection> {
    let error_of_this_rank = result.as_ref().err().map(ToString::to_string);
    match (world.first(error_of_this_rank), result) {
        (Some(message), _) => Err(Objection::OfOneRank(message)),
        (None, Ok(value)) => Ok(value),
        (None, Err(_)) => unreachable!("this rank's error is among those of all ranks"),
    }
}

/// Returns the points if every rank has the same ones. Collective.
fn agree(
    world: Comm,
    points: Result<Vec<Point<'_>>, impl Display>,
) -> Result<Vec<Point<'_>>, Objection> {
    let points = unless_any_rank_failed(world, points)?;
    let mut hasher = DefaultHasher::new();
    for point in &points {
        (&point.info.name, arguments::encode(&point.values)).hash(&mut hasher);
    }
    let hash = hasher.finish();
    if world.all_gather(hash).iter().any(|&other| other != hash) {
        return Err(Objection::DifferentPoints);
    }
    Ok(points)
}
