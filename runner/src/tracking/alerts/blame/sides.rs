//! What the provenance says of the runs before and after a change.

use crate::build::BuildCache;
use crate::launch::outcome::{
    BINARY, BINARY_HASH, BUILD_COMMANDS, BUILD_ENV, COMMIT, COMMIT_SUBJECT, COMPILER, INPUTS_HASH,
    LIBRARIES_HASH, OF_A_SCRIPT, PROGRAM_ARGUMENTS, PROGRAM_PATTERNS, Provenance, REPOSITORY,
};
use crate::queue::EarlierBuild;
use crate::report::Difference;

/// The entries that identify what ran.
const OF_THE_PROGRAM: [&str; 4] = [BINARY_HASH, LIBRARIES_HASH, PROGRAM_ARGUMENTS, INPUTS_HASH];

/// The entries that a program's definition decides. A trial gives both builds the later one.
const OF_THE_DEFINITION: [&str; 5] = [
    PROGRAM_ARGUMENTS,
    INPUTS_HASH,
    PROGRAM_PATTERNS,
    BUILD_COMMANDS,
    "build",
];

/// The entries that say how a commit was built.
pub const OF_THE_BUILD: [&str; 3] = [COMPILER, BUILD_COMMANDS, BUILD_ENV];

/// The entries that differ between any two commits.
const OF_THE_COMMIT: [&str; 5] = [COMMIT, COMMIT_SUBJECT, REPOSITORY, BINARY, BINARY_HASH];

pub struct Sides {
    pub before: Provenance,
    pub after: Provenance,
}

/// How the executable, its libraries, arguments and inputs compare.
#[derive(Debug, PartialEq)]
pub enum Likeness {
    Same,
    /// They are the same, but nothing is known of what a script starts or reads.
    SameScript,
    /// It holds the names of the entries that differ.
    Different(Vec<String>),
    /// None differs, but one side does not record them all.
    Unknown,
}

impl Sides {
    /// The old commit and the new one, if the sides are two builds. They may be the same commit.
    pub fn commits(&self) -> Option<(&str, &str)> {
        let old = self.before.get(COMMIT)?;
        let new = self.after.get(COMMIT)?;
        (old != new || self.builds().is_some()).then_some((old, new))
    }

    /// The old build and the new one, if they differ in more than their commits.
    pub fn builds(&self) -> Option<[EarlierBuild<'_>; 2]> {
        let old = build_in(&self.before)?;
        let new = build_in(&self.after)?;
        let is_built_otherwise = if self.before.get(COMMIT) == self.after.get(COMMIT) {
            old.id != new.id && self.likeness() != Likeness::Same
        } else {
            !self.changes_of_build().is_empty()
        };
        is_built_otherwise.then_some([old, new])
    }

    /// Names what differs in how the two were built.
    pub fn changes_of_build(&self) -> Vec<String> {
        self.differing(|name| OF_THE_BUILD.contains(&name))
    }

    pub fn likeness(&self) -> Likeness {
        let is_program = self.after.contains_key(PROGRAM_ARGUMENTS);
        let is_recorded =
            |name: &str| self.before.contains_key(name) && self.after.contains_key(name);
        let different = self.differing(|name| OF_THE_PROGRAM.contains(&name) && is_recorded(name));
        if !different.is_empty() {
            Likeness::Different(different)
        } else if !is_recorded(BINARY_HASH)
            || !is_recorded(LIBRARIES_HASH)
            || (is_program && !is_recorded(INPUTS_HASH))
        {
            Likeness::Unknown
        } else if self.after[LIBRARIES_HASH] == OF_A_SCRIPT {
            Likeness::SameScript
        } else {
            Likeness::Same
        }
    }

    /// Names what differs that is neither the commit's doing nor the machine's.
    pub fn changes_of_definition(&self) -> Vec<String> {
        self.differing(|name| OF_THE_DEFINITION.contains(&name))
    }

    /// Names what differs around the program.
    pub fn changes_of_machine(&self) -> Vec<String> {
        self.differing(|name| {
            let is_label = name.starts_with("label ");
            !is_label && !OF_THE_DEFINITION.contains(&name) && !OF_THE_COMMIT.contains(&name)
        })
    }

    fn differing(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let differences = Difference::between(&self.before, &self.after).into_iter();
        let names = differences.map(|difference| difference.name);
        names.filter(|name| is_wanted(name)).collect()
    }
}

fn build_in(provenance: &Provenance) -> Option<EarlierBuild<'_>> {
    Some(EarlierBuild {
        id: BuildCache::id_in(provenance.get(BINARY)?)?,
        hash: provenance.get(BINARY_HASH)?,
    })
}
