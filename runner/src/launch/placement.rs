//! Holds where the worker's ranks ran against where they were to run.
//!
//! A launch fails only where it surely differs from its plan. Other differences mark it.

use itertools::Itertools;
use ranksweep_protocol::{CoreUse, Host};

use crate::experiment::plan::{Bind, Point};
use crate::experiment::settings::LauncherSettings;

/// Allows for rounding in a sum of shares of cores.
const ROUNDING: f64 = 1e-6;

/// Where a launch was to run.
pub struct Planned<'a> {
    pub point: &'a Point,
    pub settings: &'a LauncherSettings,
    /// The hosts that the starter was given, if any.
    pub hosts: &'a [String],
}

/// How a launch differed from its plan.
#[derive(Debug, Default, PartialEq)]
pub struct Deviations {
    pub failure: Option<String>,
    /// They name no host, so that they stay the same from launch to launch.
    pub marks: Vec<String>,
    /// Whether a rank had fewer cores to itself than it has threads.
    pub lacks_cores: bool,
}

impl Planned<'_> {
    /// Compares the hosts that a launch reported with the plan. No hosts give no deviation.
    pub fn compare(&self, reported: &[Host]) -> Deviations {
        let mut deviations = Deviations::default();
        if reported.is_empty() {
            return deviations;
        }
        self.compare_hosts(reported, &mut deviations);
        let core_uses = reported
            .iter()
            .filter_map(|host| host.core_use)
            .collect_vec();
        if core_uses.iter().any(|core_use| self.lacks_cores(core_use)) {
            deviations.lacks_cores = true;
            // A point that is planned to be oversubscribed says so already.
            if !self.point.oversubscribed {
                deviations.marks.push(match self.threads() {
                    1 => "ranks shared a core".into(),
                    threads => format!("a rank had fewer than {threads} cores to itself"),
                });
            }
        }
        if let Some(bind) = self.point.setup.bind
            && core_uses
                .iter()
                .any(|core_use| !self.is_bound(bind, core_use))
        {
            deviations
                .marks
                .push(format!("ranks were not bound as bind = \"{bind}\" asks"));
        }
        deviations
    }

    fn compare_hosts(&self, reported: &[Host], deviations: &mut Deviations) {
        let planned_ranks = &self.point.ranks_by_host;
        let planned = self.hosts.iter().zip(planned_ranks).collect_vec();
        let ranks_by_name = reported
            .iter()
            .map(|host| (host.name.as_str(), host.ranks))
            .into_grouping_map()
            .sum();
        let ranks_planned_on = |name: &str| {
            let entry = planned.iter().find(|(host, _)| is_same_name(host, name));
            entry.map(|(_, ranks)| **ranks)
        };

        // A library can be told to split a host, and two hosts can have one name, so either way
        // of counting may fit.
        let sorted_plan = planned_ranks.iter().sorted().collect_vec();
        let counts_fit = reported
            .iter()
            .map(|host| &host.ranks)
            .sorted()
            .eq(sorted_plan.clone())
            || ranks_by_name.values().sorted().eq(sorted_plan);
        // A name that the launcher does not list may be that of a host listed by alias or address.
        let is_wrong_host = |(&name, &ranks): (&&str, &u32)| match ranks_planned_on(name) {
            Some(planned_ranks) => planned_ranks != ranks && ranks_by_name.len() == planned.len(),
            None => {
                let mut listed = self.settings.slots();
                !planned.is_empty() && listed.any(|(host, _)| is_same_name(host, name))
            }
        };
        let has_wrong_host = ranks_by_name.iter().any(is_wrong_host);
        if counts_fit && !has_wrong_host {
            return;
        }

        let knows_hosts = has_wrong_host
            || ranks_by_name.len() == planned.len()
            || ranks_by_name
                .keys()
                .all(|name| ranks_planned_on(name).is_some());
        // The operator's own `args` may place ranks, and then win over the plan.
        if knows_hosts && self.settings.args.is_empty() {
            let actual = reported
                .iter()
                .map(|host| format!("{}:{}", host.name, host.ranks))
                .join(", ");
            let expected = planned
                .iter()
                .map(|(host, ranks)| format!("{host}:{ranks}"))
                .join(", ");
            deviations.failure = Some(format!(
                "its ranks ran on {actual} where {expected} was planned: check the launcher's \
                 `mpirun`, and the site's defaults for placing ranks"
            ));
        } else if counts_fit {
            deviations
                .marks
                .push("ranks ran on other hosts than planned".into());
        } else {
            let actual = reported.iter().map(|host| host.ranks).join(" + ");
            let expected = planned_ranks.iter().join(" + ");
            deviations
                .marks
                .push(format!("ranks lay on hosts as {actual}, not as {expected}"));
        }
    }

    fn threads(&self) -> u32 {
        self.point.placement.threads.unwrap_or(1)
    }

    fn lacks_cores(&self, core_use: &CoreUse) -> bool {
        let threads_per_core = f64::from(self.settings.threads_per_core());
        (core_use.least_cores + ROUNDING) * threads_per_core < f64::from(self.threads())
    }

    fn is_bound(&self, bind: Bind, core_use: &CoreUse) -> bool {
        match bind {
            Bind::None => core_use.all_alike,
            Bind::Hwthread => core_use.most_threads <= self.threads(),
            Bind::Core => core_use.most_cores <= self.threads(),
            Bind::Numa => core_use.most_numa_domains <= 1,
            Bind::Socket => core_use.most_sockets <= 1,
        }
    }
}

/// Whether two names are equal, or one is the other with a domain.
fn is_same_name(first: &str, second: &str) -> bool {
    let extends = |long: &str, short: &str| {
        long.strip_prefix(short)
            .is_some_and(|domain| domain.starts_with('.'))
    };
    first == second || extends(first, second) || extends(second, first)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::experiment::settings::Settings;

    /// Compares hosts, such as `a:8 b:2`, under a launcher that lists `a`, `b`, `c` and an address.
    fn compare(planned: &str, reported: &str, keys: &str) -> Deviations {
        let parse = |list: &str| -> Vec<Host> {
            let entries = list.split(' ').filter_map(|entry| entry.split_once(':'));
            let host = |(name, ranks): (&str, &str)| Host {
                name: name.into(),
                ranks: ranks.parse().unwrap(),
                ..Host::default()
            };
            entries.map(host).collect()
        };
        let source = format!("[launchers.l]\nhosts = ['a', 'b', 'c', '10.0.0.4']\n{keys}");
        let settings = Settings::parse(source.as_bytes(), "/".as_ref()).unwrap();
        let planned = parse(planned);
        let point = Point {
            ranks_by_host: planned.iter().map(|host| host.ranks).collect(),
            ..Point::default()
        };
        let plan = Planned {
            point: &point,
            settings: &settings.launchers["l"],
            hosts: &planned.into_iter().map(|host| host.name).collect_vec(),
        };
        plan.compare(&parse(reported))
    }

    #[test]
    fn other_names_orders_and_splits_of_the_planned_hosts_are_no_deviation() {
        for (planned, reported) in [
            ("a:8 b:2", "b.site:2 a.site:8"),
            ("a:8 10.0.0.4:2", "a:8 d:2"),
            ("a:2", "a:1 a:1"),
            ("a:1 b:1", "localhost:1 localhost:1"),
        ] {
            assert_eq!(
                compare(planned, reported, ""),
                Deviations::default(),
                "{reported}"
            );
        }
    }

    #[test]
    fn a_sure_difference_fails_and_an_unsure_one_marks() {
        for reported in ["a:5 b:5", "x:5 y:5", "a:2 b:8", "a:10", "a:8 c:2"] {
            assert!(
                compare("a:8 b:2", reported, "").failure.is_some(),
                "{reported}"
            );
            let chosen = compare("a:8 b:2", reported, "args = ['--map-by', 'node']");
            assert_eq!(
                (chosen.failure, chosen.marks.len()),
                (None, 1),
                "{reported}"
            );
        }
        let aliases = compare("a:8 b:2", "x:10", "");
        assert_eq!(aliases.failure, None);
        assert_eq!(aliases.marks, ["ranks lay on hosts as 10, not as 8 + 2"]);
    }
}
