//! Decides what becomes of the launchers of a machine that is merged into another.
//!
//! A launcher is part of a series' identity, and two machines seldom share one. Left at that, a
//! merge would join nothing, and leave series side by side that look the same.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use crate::tracking::series::launchers::MergedLaunchers;

/// What one series measures, and with which launcher.
pub struct LauncherUse<'a> {
    pub launcher: &'a str,
    /// It is the same for two series that differ in nothing but their launchers.
    pub subject: String,
}

/// The launchers of one of the two machines.
pub struct Side<'a> {
    pub uses: Vec<LauncherUse<'a>>,
    /// What earlier merges have decided.
    pub merged: &'a MergedLaunchers,
}

impl Side<'_> {
    fn launchers(&self) -> HashSet<&str> {
        let with_series = self.uses.iter().map(|used| used.launcher);
        with_series
            .chain(self.merged.0.keys().map(String::as_str))
            .collect()
    }
}

/// Gives the merged launchers of the machine that stays.
///
/// A launcher that only the going machine has goes on with the series of one that only the staying
/// machine has, if each is the only such launcher to measure what the other does. Where there is a
/// choice, none is made: its series stay apart, and bear its name.
pub fn merge_launchers(going: &Side, staying: &Side) -> MergedLaunchers {
    let going_launchers = going.launchers();
    let staying_launchers = staying.launchers();
    let staying_by_subject = (staying.uses.iter())
        .map(|used| (&used.subject, used.launcher))
        .into_group_map();
    let mut twins = BTreeSet::new();
    for used in &going.uses {
        let others = staying_by_subject.get(&used.subject).into_iter().flatten();
        let others = others.filter(|&&other| other != used.launcher);
        twins.extend(others.map(|&other| (used.launcher, other)));
    }
    let possible = twins.iter().filter(|(from, into)| {
        !staying_launchers.contains(from) && !going_launchers.contains(into)
    });
    let possible = possible.collect_vec();

    let mut merged = staying.merged.clone();
    for &(launcher, _) in &twins {
        merged.0.entry(launcher.into()).or_insert(None);
    }
    for &&(from, into) in &possible {
        let rivals = possible.iter().filter(|(a, b)| *a == from || *b == into);
        if rivals.count() == 1 {
            merged.0.insert(from.into(), Some(into.into()));
        }
    }
    for (launcher, counts_as) in &going.merged.0 {
        if !staying_launchers.contains(launcher.as_str()) && !merged.0.contains_key(launcher) {
            let counts_as = counts_as
                .as_ref()
                .map(|other| merged.counted_as(other).into());
            merged.0.insert(launcher.clone(), counts_as);
        }
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each use is written as `launcher:subject`.
    fn merged(going: &str, staying: &str) -> String {
        let none = MergedLaunchers::default();
        let [going, staying] = [going, staying].map(|uses| Side {
            uses: (uses.split(' ').filter_map(|used| used.split_once(':')))
                .map(|(launcher, subject)| LauncherUse {
                    launcher,
                    subject: subject.into(),
                })
                .collect(),
            merged: &none,
        });
        serde_json::to_string(&merge_launchers(&going, &staying)).unwrap()
    }

    #[test]
    fn launchers_join_only_where_there_is_no_choice() {
        assert_eq!(merged("old:x old:y", "new:x"), r#"{"old":"new"}"#);
        assert_eq!(merged("a:x b:y", "c:x d:y"), r#"{"a":"c","b":"d"}"#);
        assert_eq!(merged("old:x", "ompi:x mpich:x"), r#"{"old":null}"#);
        assert_eq!(merged("a:x b:x", "c:x"), r#"{"a":null,"b":null}"#);
        assert_eq!(merged("a:x", "a:x"), "{}");
        assert_eq!(merged("a:x", "b:y"), "{}");
    }
}
