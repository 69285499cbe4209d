//! The command line that starts a launch, in the dialect of each starter.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use ranksweep_protocol::MpiFamily;
use serde::{Deserialize, Serialize};

use crate::experiment::plan::{Bind, Point};
use crate::experiment::settings::LauncherSettings;

/// The program that starts ranks, as it was found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Starter {
    pub program: String,
    /// For `srun`, that of the worker.
    pub family: MpiFamily,
    pub major: u32,
    /// Its own words, such as `mpirun (Open MPI) 4.1.4`.
    pub version: String,
    pub as_root: bool,
}

impl Starter {
    /// From what `mpirun --version` printed.
    pub fn identify(program: String, output: &str, as_root: bool) -> Self {
        let family = match output {
            _ if output.contains("Open MPI") || output.contains("OpenRTE") => MpiFamily::OpenMpi,
            _ if output.contains("HYDRA") || output.contains("Intel(R) MPI") => MpiFamily::Mpich,
            _ => MpiFamily::Other,
        };
        let line = output
            .lines()
            .find(|line| line.contains(|c: char| c.is_ascii_digit()))
            .unwrap_or_default();
        let major = line
            .split_whitespace()
            .find_map(|word| word.split_once('.')?.0.parse().ok())
            .unwrap_or(0);
        let version = line
            .split_whitespace()
            .join(" ")
            .replace("Version:", "MPICH's Hydra");
        Self {
            program,
            family,
            major,
            version,
            as_root,
        }
    }
}

/// One launch, before it is put into a dialect.
pub struct Request<'a> {
    pub starter: &'a Starter,
    pub settings: &'a LauncherSettings,
    pub point: &'a Point,
    /// The Open MPI settings that the kernel needs.
    pub needs: &'a BTreeMap<String, String>,
    /// The hosts to name, where the starter does not know them from its allocation.
    pub hosts: &'a [String],
}

pub struct Invocation {
    /// The starter and its arguments; the program follows them.
    pub words: Vec<String>,
    /// For the starter. It hands them on to the ranks.
    pub env: BTreeMap<String, String>,
    /// The Open MPI settings in force.
    pub mca: BTreeMap<String, String>,
}

impl Request<'_> {
    /// `marks` are variables that the ranks must get too, but that a command for people leaves out.
    pub fn invocation(&self, marks: &[&str]) -> Invocation {
        let Self {
            starter,
            settings,
            point,
            ..
        } = *self;
        let mut env = settings.env.clone();
        env.extend(
            point
                .placement
                .threads
                .map(|threads| ("OMP_NUM_THREADS".into(), threads.to_string())),
        );
        env.extend(point.setup.env.clone());
        let mca = if starter.family == MpiFamily::OpenMpi {
            self.mca()
        } else {
            BTreeMap::new()
        };

        let mut words = vec![starter.program.clone()];
        if settings.uses_srun() {
            env.extend(
                mca.iter()
                    .map(|(key, value)| (format!("OMPI_MCA_{key}"), value.clone())),
            );
            words.extend(self.srun());
        } else if starter.family == MpiFamily::OpenMpi {
            words.extend(self.open_mpi());
            words.extend(
                mca.iter()
                    .flat_map(|(key, value)| ["--mca".into(), key.clone(), value.clone()]),
            );
            let exported = env
                .keys()
                .map(String::as_str)
                .chain(marks.iter().copied())
                .filter(|_| !settings.is_local());
            words.extend(
                exported
                    .unique()
                    .flat_map(|name| ["-x".into(), name.into()]),
            );
        } else {
            // Hydra hands its whole environment on.
            words.extend(self.hydra());
        }
        words.extend(settings.args.iter().cloned());
        words.extend(["-n".into(), point.placement.ranks.to_string()]);
        Invocation { words, env, mca }
    }

    fn mca(&self) -> BTreeMap<String, String> {
        let mut defaults = Vec::new();
        // They suit one host, and would hide the fast path of a cluster.
        if self.settings.is_local() {
            defaults.extend([("pml", "ob1"), ("osc", "^ucx")]);
            defaults.extend((self.starter.major >= 5).then_some(("btl", "self,sm")));
        }
        defaults.extend(
            self.point
                .oversubscribed
                .then_some(("mpi_yield_when_idle", "1")),
        );
        let given = [self.needs, &self.settings.mca, &self.point.setup.mca]
            .into_iter()
            .flatten();
        defaults
            .into_iter()
            .chain(given.map(|(key, value)| (key.as_str(), value.as_str())))
            .map(|(key, value)| (key.into(), value.into()))
            .collect()
    }

    fn host_list(&self) -> Option<String> {
        let list = self
            .hosts
            .iter()
            .zip(&self.point.ranks_by_host)
            .map(|(host, ranks)| format!("{host}:{ranks}"))
            .join(",");
        (!list.is_empty()).then_some(list)
    }

    /// Whether the operator's own arguments have one of these options.
    fn is_given(&self, options: &[&str]) -> bool {
        self.settings.args.iter().any(|word| {
            options.contains(
                &word
                    .trim_start_matches('-')
                    .split('=')
                    .next()
                    .unwrap_or_default(),
            )
        })
    }

    fn open_mpi(&self) -> Vec<String> {
        let (point, mut words) = (self.point, Vec::<String>::new());
        let mut add = |option: &str, value: Option<String>| {
            if !self.is_given(&[option]) {
                words.extend([format!("--{option}")].into_iter().chain(value));
            }
        };
        if self.starter.as_root {
            add("allow-run-as-root", None);
        }
        if point.oversubscribed {
            add("oversubscribe", None);
        }
        if let Some(list) = self.host_list() {
            add("host", Some(list));
        }
        let threads = point.placement.threads.filter(|&threads| threads > 1);
        let bind = point
            .setup
            .bind
            .or(point.oversubscribed.then_some(Bind::None));
        if let Some(threads) =
            threads.filter(|_| bind.is_none_or(|bind| bind == Bind::Core) && !point.oversubscribed)
        {
            add("map-by", Some(format!("slot:PE={threads}")));
        } else if let Some(bind) = bind {
            let name = if bind == Bind::Socket && self.starter.major >= 5 {
                "package".into()
            } else {
                bind.to_string()
            };
            add(
                "bind-to",
                Some(if point.oversubscribed && bind != Bind::None {
                    name + ":overload-allowed"
                } else {
                    name
                }),
            );
        }
        words
    }

    fn hydra(&self) -> Vec<String> {
        let mut words: Vec<String> = self
            .host_list()
            .into_iter()
            .flat_map(|list| ["-hosts".into(), list])
            .collect();
        let threads = self
            .point
            .placement
            .threads
            .filter(|_| !self.point.oversubscribed);
        let bind = match (self.point.setup.bind, threads) {
            (None | Some(Bind::Core), Some(threads)) => Some(format!("core:{threads}")),
            (bind, _) => bind.map(|bind| bind.to_string()),
        };
        words.extend(
            bind.filter(|_| !self.is_given(&["bind-to"]))
                .into_iter()
                .flat_map(|bind| ["-bind-to".into(), bind]),
        );
        words
    }

    fn srun(&self) -> Vec<String> {
        let point = self.point;
        let plugin = if self.starter.family == MpiFamily::Mpich {
            "pmi2"
        } else {
            "pmix"
        };
        let mut words = vec![
            format!("--mpi={}", self.settings.mpi.as_deref().unwrap_or(plugin)),
            format!("--nodes={}", point.ranks_by_host.len()),
            format!(
                "--ntasks-per-node={}",
                point.ranks_by_host.iter().max().unwrap_or(&1)
            ),
            format!("--cpus-per-task={}", point.placement.threads.unwrap_or(1)),
            "--kill-on-bad-exit=1".into(),
            "--export=ALL".into(),
        ];
        words.extend(point.setup.bind.map(|bind| {
            let unit = match bind {
                Bind::None => "none",
                Bind::Hwthread => "threads",
                Bind::Core => "cores",
                Bind::Numa => "ldoms",
                Bind::Socket => "sockets",
            };
            format!("--cpu-bind={unit}")
        }));
        words
    }
}

impl Invocation {
    /// As one would type it into a shell.
    pub fn typed(&self, program: &Path, arguments: &[String]) -> String {
        let quoted = |word: &str| shlex::try_quote(word).map_or_else(|_| word.into(), String::from);
        let env = self
            .env
            .iter()
            .map(|(name, value)| format!("{name}={}", quoted(value)));
        let program = program.to_string_lossy().into_owned();
        env.chain(
            self.words
                .iter()
                .chain([&program])
                .chain(arguments)
                .map(|word| quoted(word)),
        )
        .join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::experiment::settings::Settings;

    fn typed(version: &str, launcher: &str, change: impl FnOnce(&mut Point)) -> String {
        let settings = Settings::parse(
            format!("[launchers.l]\n{launcher}").as_bytes(),
            "/".as_ref(),
        )
        .unwrap();
        let settings = settings.launcher("l").unwrap();
        let mut point = Point {
            ranks_by_host: vec![2, 1],
            ..Point::default()
        };
        point.placement.ranks = 3;
        change(&mut point);
        let hosts: Vec<String> = settings.slots().map(|(host, _)| host.into()).collect();
        let starter = Starter::identify("start".into(), version, false);
        let request = Request {
            starter: &starter,
            settings,
            point: &point,
            needs: &BTreeMap::new(),
            hosts: &hosts,
        };
        request
            .invocation(&[])
            .typed("w".as_ref(), &[])
            .replace('\'', "")
    }

    #[test]
    fn one_host_gets_fast_settings_that_a_variant_may_override() {
        let tcp = |point: &mut Point| _ = point.setup.mca.insert("btl".into(), "self,tcp".into());
        assert_eq!(
            typed("mpirun (Open MPI) 5.0.11", "", |_| ()),
            "start --mca btl self,sm --mca osc ^ucx --mca pml ob1 -n 3 w"
        );
        assert!(
            typed("mpirun (Open MPI) 5.0.11", "", tcp)
                .starts_with("start --mca btl self,tcp --mca osc")
        );
    }

    #[test]
    fn a_cluster_gets_none_and_each_starter_its_own_options() {
        let (hosts, threads) = ("hosts = ['a:4', 'b:4']", |point: &mut Point| {
            point.placement.threads = Some(2)
        });
        let open_mpi =
            "OMP_NUM_THREADS=2 start --host a:2,b:1 --map-by slot:PE=2 -x OMP_NUM_THREADS -n 3 w";
        assert_eq!(typed("mpirun (Open MPI) 4.1.4", hosts, threads), open_mpi);
        let hydra = "HYDRA build details:\n    Version:     4.0.2";
        assert_eq!(
            typed(hydra, hosts, threads),
            "OMP_NUM_THREADS=2 start -hosts a:2,b:1 -bind-to core:2 -n 3 w"
        );
        assert!(
            typed(hydra, "kind = 'slurm'", threads)
                .contains("--mpi=pmi2 --nodes=2 --ntasks-per-node=2 --cpus-per-task=2")
        );
    }
}
