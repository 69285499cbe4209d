//! Takes one launch from its command line to its exit status.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;

use ranksweep_protocol::records;
use ranksweep_protocol::{ParamKind, Params, Value, arguments};
use rustix::process::{Signal, set_parent_process_death_signal};

use super::kernel::{Point, find};
use super::starter::Starter;
use super::{Entry, Launch, hosts, text};
use crate::comm::{Comm, Session, print_error};

const CHECK_FAILED: i32 = 1;
pub const BAD_INPUT: i32 = 2;

const MAX_FILE_BYTES: u64 = 64 << 20;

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

    if let Some((starter, message)) =
        starter.and_then(|starter| starter.mismatch(world.size()).map(|text| (starter, text)))
    {
        // The others leave quietly, or their launcher might kill this one before it has spoken.
        if starter.rank != 0 {
            session.exit(0);
        }
        refuse(session, &message);
    }

    let hosts = hosts::survey(world);
    let assessed = agree(world, point).and_then(|point| {
        let assessment = point.assess(&hosts::layout(&hosts));
        agree(
            world,
            assessment.map(|_| point).map_err(|refusal| refusal.message),
        )
    });
    let point = match assessed {
        Ok(point) => point,
        Err(message) => refuse(session, &message),
    };

    let mut launch = Launch::new(world, hosts);
    assert!(
        !launch.fault.is("panic"),
        "rank {} was made to panic",
        world.rank()
    );
    point.kernel.run(&mut launch);
    let measurement = launch.finish(point.info);
    let failed: Vec<_> = measurement
        .checks
        .iter()
        .filter(|check| !check.passed)
        .collect();
    if world.rank() == 0 {
        if as_records {
            records::encode(&measurement)
                .iter()
                .for_each(|line| println!("{line}"));
        } else {
            print!(
                "{}",
                text::measurement(point.info, &point.values, &measurement)
            );
        }
        if let Some(check) = failed.first() {
            print_error(&format!(
                "check `{}` failed: {}",
                check.name,
                text::evidence(check)
            ));
        }
    }
    session.exit(if failed.is_empty() { 0 } else { CHECK_FAILED })
}

fn refuse(session: Session, message: &str) -> ! {
    if session.world().rank() == 0 {
        print_error(message);
    }
    session.exit(BAD_INPUT)
}

/// Collective. Ranks go on only if all have the same point: one that left alone would hang the rest.
fn agree(world: Comm, point: Result<Point<'_>, String>) -> Result<Point<'_>, String> {
    if let Some(message) = world.first(point.as_ref().err().cloned()) {
        return Err(message);
    }
    let point = point?;
    let mut hasher = DefaultHasher::new();
    (&point.info.name, arguments::encode(&point.values)).hash(&mut hasher);
    let own = hasher.finish();
    if world.all_gather(own).iter().any(|&other| other != own) {
        return Err("the ranks were given different parameters: give all the same".into());
    }
    Ok(point)
}

fn read_point<'a>(
    kernels: &'a [Entry],
    words: &[String],
    by_hand: bool,
) -> Result<Point<'a>, String> {
    let (name, assignments) = words
        .split_first()
        .ok_or("name a kernel; --help lists them")?;
    if name.starts_with('-') {
        return Err(format!("there is no option `{name}`; --help lists them"));
    }
    let entry = find(kernels, name).map_err(|refusal| refusal.message)?;
    let mut given = Params::new();
    for (name, text) in arguments::decode(assignments)? {
        let is_text =
            matches!(entry.info.param(&name), Some(p) if matches!(p.kind, ParamKind::Text { .. }));
        // A submitted experiment must never make the worker read a file.
        let text = match text.strip_prefix('@') {
            Some(path) if by_hand && is_text => read_file(path).map_err(|cause| {
                format!("`{name}`: cannot read {path} on {}: {cause}", hosts::name())
            })?,
            _ => text,
        };
        given.insert(name, Value::Text(text));
    }
    Point::new(entry, &given).map_err(|refusal| refusal.message)
}

fn read_file(path: &str) -> std::io::Result<String> {
    let mut text = String::new();
    std::fs::File::open(path)?
        .take(MAX_FILE_BYTES + 1)
        .read_to_string(&mut text)?;
    if text.len() as u64 > MAX_FILE_BYTES {
        return Err(std::io::Error::other(format!(
            "it is larger than {}",
            text::bytes(MAX_FILE_BYTES)
        )));
    }
    if text.trim().is_empty() {
        return Err(std::io::Error::other("it is empty"));
    }
    Ok(text)
}
