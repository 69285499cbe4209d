//! Finds a launcher's starter and worker, and asks the worker about itself.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ranksweep_protocol::{Assessment, Candidate, Catalog, MpiFamily, VERSION};
use serde::{Deserialize, Serialize};
use tokio::process::Command;

use super::command::Starter;
use super::process::ask;
use crate::experiment::settings::LauncherSettings;

const WORKER: &str = "ranksweep-worker";

/// What a launcher's settings come to on this host.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Toolchain {
    pub starter: Starter,
    /// What its `modules` and `env` change in the environment.
    pub env: BTreeMap<String, String>,
    /// Programs need no worker, so its absence is no error yet.
    pub worker: Result<PathBuf, String>,
    #[serde(skip)]
    pub catalog: Option<Catalog>,
}

impl Toolchain {
    pub async fn find(settings: &LauncherSettings) -> Result<Self, String> {
        let env = environment(settings).await?;
        let search = env
            .get("PATH")
            .map(Into::into)
            .or_else(|| std::env::var_os("PATH"));
        let locate = |name: &Path| which::which_in(name, search.as_ref(), ".").ok();

        let default = if settings.uses_srun() {
            "srun"
        } else {
            "mpirun"
        };
        let wanted = settings
            .mpirun
            .as_deref()
            .filter(|_| !settings.uses_srun())
            .unwrap_or(default.as_ref());
        let program = locate(wanted).ok_or_else(|| match &settings.mpirun {
            None if default == "mpirun" => "no MPI was found: there is no `mpirun` on the PATH. Install one (on Debian or Ubuntu: \
                apt install openmpi-bin), load its module, or set `mpirun` in ranksweep.toml".into(),
            _ => format!("{} was not found, or is not executable", wanted.display()),
        })?;
        let version = ask(Command::new(&program).arg("--version").envs(&env), b"")
            .await
            .unwrap_or_default();
        let mut starter = Starter::identify(
            program.to_string_lossy().into(),
            &version,
            rustix::process::geteuid().is_root(),
        );

        let given = settings
            .worker
            .clone()
            .or_else(|| std::env::var_os("RANKSWEEP_WORKER").map(Into::into));
        let beside = || locate(&std::env::current_exe().ok()?.with_file_name(WORKER));
        let path = match &given {
            Some(path) => locate(path).ok_or_else(|| format!("the worker {} was not found, or is not executable", path.display())),
            None => beside().or_else(|| locate(WORKER.as_ref())).ok_or_else(|| {
                format!("{WORKER} was not found beside ranksweep or on the PATH: install both packages, or set `worker` in ranksweep.toml")
            }),
        };
        let catalog = match &path {
            Ok(path) => read_catalog(path, &env).await,
            Err(missing) => Err(missing.clone()),
        };
        let catalog = if settings.uses_srun() {
            starter.family = catalog
                .as_ref()
                .map_or(MpiFamily::Other, |catalog| catalog.mpi_family);
            catalog
        } else {
            catalog.and_then(|catalog| matching(catalog, &starter))
        };
        Ok(Self {
            worker: catalog.as_ref().map_err(Clone::clone).and(path),
            catalog: catalog.ok(),
            starter,
            env,
        })
    }

    pub async fn assess(&self, candidates: &[Candidate]) -> Result<Vec<Assessment>, String> {
        let input = serde_json::to_vec(candidates).map_err(|error| error.to_string())?;
        let output = ask(
            Command::new(self.worker.as_ref()?)
                .arg("assess")
                .envs(&self.env),
            &input,
        )
        .await?;
        let assessments: Vec<Assessment> = serde_json::from_str(&output)
            .map_err(|error| format!("the worker's answer cannot be read: {error}"))?;
        if assessments.len() == candidates.len() {
            Ok(assessments)
        } else {
            Err("the worker did not assess every point".into())
        }
    }
}

async fn read_catalog(worker: &Path, env: &BTreeMap<String, String>) -> Result<Catalog, String> {
    let output = ask(Command::new(worker).arg("catalog").envs(env), b"").await?;
    let not_a_worker = |error| {
        format!(
            "{} is not a ranksweep worker: its catalog cannot be read ({error})",
            worker.display()
        )
    };
    let json: serde_json::Value = serde_json::from_str(&output).map_err(not_a_worker)?;
    if json["protocol"] != VERSION {
        return Err(format!(
            "the worker {} is version {} with protocol {}, and this ranksweep is {} with protocol {VERSION}: install both from one release",
            worker.display(),
            json["version"],
            json["protocol"],
            env!("CARGO_PKG_VERSION")
        ));
    }
    serde_json::from_value(json).map_err(not_a_worker)
}

/// Under another MPI's starter, a worker would run as so many worlds of one rank.
fn matching(catalog: Catalog, starter: &Starter) -> Result<Catalog, String> {
    // Open MPI 4 and 5 start ranks in different ways too.
    let is_other_release = starter.family == MpiFamily::OpenMpi
        && catalog
            .mpi_library
            .strip_prefix("Open MPI v")
            .is_some_and(|version| !version.starts_with(&format!("{}.", starter.major)));
    if catalog.mpi_family == starter.family && !is_other_release
        || [catalog.mpi_family, starter.family].contains(&MpiFamily::Other)
    {
        return Ok(catalog);
    }
    Err(format!(
        "the worker was built for {}, but {} belongs to another MPI ({}): set `mpirun` in ranksweep.toml, or build the worker with MPICC set to that MPI's mpicc",
        catalog.mpi_library, starter.program, starter.version
    ))
}

/// What a launcher's `modules` and `env` change in the environment.
pub async fn environment(settings: &LauncherSettings) -> Result<BTreeMap<String, String>, String> {
    Ok(load_modules(&settings.modules)
        .await?
        .into_iter()
        .chain(settings.env.clone())
        .collect())
}

/// The variables that loading the modules sets. `module` is a function of login shells.
async fn load_modules(modules: &[String]) -> Result<BTreeMap<String, String>, String> {
    const SCRIPT: &str =
        r#"printf '\0--\0'; env -0; module load "$@" >&2 && printf -- '--\0' && env -0"#;
    if modules.is_empty() {
        return Ok(BTreeMap::new());
    }
    let output = ask(
        Command::new("bash")
            .args(["-lc", SCRIPT, "bash"])
            .args(modules),
        b"",
    )
    .await;
    let output = output
        .map_err(|why| format!("the modules {} cannot be loaded: {why}", modules.join(", ")))?;
    let variables = |part: usize| -> BTreeMap<&str, &str> {
        output
            .split("\0--\0")
            .nth(part)
            .unwrap_or_default()
            .split('\0')
            .filter_map(|entry| entry.split_once('='))
            .collect()
    };
    let (before, after) = (variables(1), variables(2));
    Ok(after
        .into_iter()
        .filter(|(name, value)| before.get(name) != Some(value))
        .map(|(name, value)| (name.into(), value.into()))
        .collect())
}
