//! Gives a change its blame, with the reason in words.

use itertools::Itertools;

use super::investigation::{Investigation, Stage};
use super::sides::{Likeness, OF_THE_BUILD, Sides};
use crate::build::git::short_hash;
use crate::queue::Blame;
use crate::report;
use crate::stats::median;
use crate::tracking::detect::{Change, Direction};

const SAME: &str = "The executable, its libraries, arguments and inputs are the same on both sides";

#[derive(Debug, PartialEq)]
pub struct Explanation {
    pub blame: Option<Blame>,
    pub reason: String,
}

/// `investigation` is that of the two builds, if the sides have two.
pub fn explain(
    sides: &Sides,
    change: &Change,
    investigation: Option<&Investigation>,
) -> Explanation {
    let likeness = sides.likeness();
    let (mut blame, mut sentences) = match investigation {
        Some(investigation) => by_trial(&likeness, change, investigation),
        None => by_provenance(&likeness),
    };

    if let Some(sentence) = investigation.and_then(|it| describe_builds(sides, it)) {
        sentences.insert(0, sentence);
    }

    // How the sides were built is no suspect once those very builds have been compared.
    let has_kept_builds = investigation.is_some_and(|it| it.has_kept_builds);
    let suspects = |mut names: Vec<String>| {
        names.retain(|name| !has_kept_builds || !OF_THE_BUILD.contains(&name.as_str()));
        names
    };
    // An edited definition makes the old build look slow too, through no fault of the machine.
    let edits = suspects(sides.changes_of_definition());
    if matches!(blame, Some(Blame::Machine | Blame::Both)) && !edits.is_empty() {
        blame = (blame == Some(Blame::Both)).then_some(Blame::Code);
        let edits = quoted(&edits);
        sentences.push(format!(
            "The machine is not blamed, since the sides also differ in {edits}."
        ));
    }
    // So does a compiler that the old build never saw.
    let is_old_built_anew = investigation.is_some_and(is_old_built_anew);
    if matches!(blame, Some(Blame::Machine | Blame::Both)) && is_old_built_anew {
        blame = (blame == Some(Blame::Both)).then_some(Blame::Code);
        sentences.push("The machine is not blamed, since it may be how they were built.".into());
    }
    if matches!(blame, Some(Blame::Machine | Blame::Both)) {
        sentences.push(match suspects(sides.changes_of_machine()).as_slice() {
            [] => "Nothing that is recorded of the machine changed.".into(),
            names => format!("What changed in the provenance: {}.", quoted(names)),
        });
    }
    sentences.extend(investigation.and_then(progress));
    Explanation {
        blame,
        reason: sentences.join(" "),
    }
}

/// Whether a trial had to build the old commit otherwise than its run had it.
fn is_old_built_anew(investigation: &Investigation) -> bool {
    investigation.builds.is_some()
        && !investigation.has_kept_builds
        && investigation.values.test().is_some()
}

/// Says what sets the two builds apart, where that is more than their commits.
fn describe_builds(sides: &Sides, investigation: &Investigation) -> Option<String> {
    investigation.builds.as_ref()?;
    let changes = sides.changes_of_build();
    let cause = match changes.as_slice() {
        [] => "under other libraries or another environment".into(),
        names => format!("with a change in {}", quoted(names)),
    };
    let commit = short_hash(&investigation.old_commit);
    Some(if investigation.old_commit == investigation.new_commit {
        format!("The sides are the same commit, {commit}, built again {cause}.")
    } else if is_old_built_anew(investigation) {
        format!(
            "The new side was also built {cause}. The two builds are no longer both in the cache \
             here, so both commits were built in today's way."
        )
    } else {
        format!("The new side was also built {cause}.")
    })
}

fn by_provenance(likeness: &Likeness) -> (Option<Blame>, Vec<String>) {
    let (blame, sentence) = match likeness {
        Likeness::Same => (
            Some(Blame::Machine),
            format!("{SAME}, so it is not the code."),
        ),
        Likeness::SameScript => (
            Some(Blame::Machine),
            format!(
                "{SAME}, so it is not the code, unless this script starts something that changed."
            ),
        ),
        Likeness::Different(names) => (
            None,
            format!(
                "The sides differ in {}. To tell code from machine, the old build must be run \
                 again, which takes two builds of a program with a `source`.",
                quoted(names)
            ),
        ),
        Likeness::Unknown => (
            None,
            "The executable, libraries and inputs are not all recorded on both sides.".into(),
        ),
    };
    (blame, vec![sentence])
}

fn by_trial(
    likeness: &Likeness,
    change: &Change,
    investigation: &Investigation,
) -> (Option<Blame>, Vec<String>) {
    let Some(measured) = describe_trial(change, investigation) else {
        return match likeness {
            Likeness::Same => by_provenance(likeness),
            Likeness::SameScript => (None, vec![format!("{SAME}.")]),
            _ => (None, Vec::new()),
        };
    };
    let blame = investigation.values.blame(change.before, change.after);
    let (blame, conclusion) = match (blame, likeness) {
        (Some(Blame::Code | Blame::Both), Likeness::Same) if investigation.wider.is_some() => (
            None,
            format!(
                "{SAME}, so the change began a little earlier or later than the history shows."
            ),
        ),
        (Some(Blame::Code | Blame::Both), Likeness::Same) => (
            None,
            format!("{SAME}, so it must use another file of its checkout."),
        ),
        (Some(Blame::Machine) | None, Likeness::Same)
        | (Some(Blame::Machine), Likeness::SameScript) => (
            Some(Blame::Machine),
            format!("{SAME}, so it is not the code."),
        ),
        (Some(Blame::Machine), _) => (blame, "So the code does not explain the change.".into()),
        (Some(Blame::Code), _) if investigation.builds.is_some() => {
            (blame, "So the new build made the change.".into())
        }
        (Some(Blame::Code), _) => (blame, "So the code made the change.".into()),
        (Some(Blame::Both), _) => (blame, "So the code made only a part of the change.".into()),
        (None, _) => (None, "That is too noisy to tell code from machine.".into()),
    };
    (blame, vec![measured, conclusion])
}

/// `None` unless the trial has given values of both builds.
fn describe_trial(change: &Change, investigation: &Investigation) -> Option<String> {
    let values = &investigation.values;
    let [old, new] = investigation.tried_commits().map(|commit| {
        if investigation.tries_one_commit() {
            String::new()
        } else {
            format!(" ({})", short_hash(commit))
        }
    });
    let is_higher_worse = (change.after > change.before) == (change.direction == Direction::Slower);
    let against = |ratio: f64| match if is_higher_worse {
        ratio
    } else {
        ratio.recip()
    } {
        1.0 => "no slower".into(),
        slowdown => report::change(slowdown),
    };
    Some(format!(
        "Run interleaved, the new build{new} was {} than the old one{old}, which was {} than \
         before the change.",
        against(values.test()?.ratio.value),
        against(median(&values.old)? / change.before),
    ))
}

fn progress(investigation: &Investigation) -> Option<String> {
    let sentence = match investigation.stage {
        Stage::Due => "The old and the new build will be run interleaved once `serve` runs.",
        Stage::Trial => "The old and the new build are being run interleaved.",
        Stage::Bisection => "A bisection is looking for the commit.",
        Stage::Ended => investigation.closing_words.as_deref()?,
    };
    Some(sentence.into())
}

fn quoted(names: &[String]) -> String {
    names.iter().map(|name| format!("`{name}`")).join(", ")
}
