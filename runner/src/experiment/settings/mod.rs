//! The operator's settings: the only place for executables, raw flags, hosts, paths and addresses.

mod allow;
mod definitions;
mod frozen_files;
mod launcher;
mod placeholders;
mod program;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use allow::Allow;
pub use definitions::Definitions;
pub use launcher::{Kind, LauncherSettings, StartWith};
pub use placeholders::{PlaceholderValues, fill};
pub use program::{MetricSource, Program, Take, WALL_TIME};
use ranksweep_protocol::{ParamKind, Value};
use serde::{Deserialize, Deserializer};

use super::document;
use super::document::Field;
use crate::base::diagnostic::Diagnostic;
use crate::base::text;

/// The launcher that needs no settings, and the label of the machine that ranksweep runs on.
pub const LOCAL: &str = "local";

/// What `ranksweep.toml` holds.
#[derive(Clone, Debug)]
pub struct Settings {
    pub launchers: BTreeMap<String, LauncherSettings>,
    pub programs: BTreeMap<String, Program>,
    pub allow: Allow,
    pub server: Server,
    pub tracking: Tracking,
    pub webhooks: BTreeMap<String, Webhook>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    launchers: BTreeMap<String, LauncherSettings>,
    /// Read field by field, for the sake of their order and their errors.
    #[serde(rename = "programs")]
    _programs: serde::de::IgnoredAny,
    allow: Allow,
    server: Server,
    tracking: Tracking,
    webhooks: BTreeMap<String, Webhook>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    /// Names that the `Host` header may have, besides addresses, `localhost` and this host's.
    pub allowed_hosts: Vec<String>,
    /// Where others reach the dashboard, for links in webhooks.
    pub public_url: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tracking {
    /// Seconds between the re-runs that settle an alert. By default it follows the series' pace.
    #[serde(deserialize_with = "duration")]
    pub confirm_every: Option<f64>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    pub url: String,
    pub secret: Option<String>,
}

impl Settings {
    /// Relative paths are taken from `folder`.
    pub fn parse(bytes: &[u8], folder: &Path) -> Result<Self, Diagnostic> {
        let source = text::decode(bytes)?;
        let File {
            mut launchers,
            allow,
            server,
            tracking,
            webhooks,
            ..
        } = document::deserialize(source)?;
        let table = toml::Value::Table(document::parse(source)?);
        let root = Field::root(source, &table);

        launchers.entry(LOCAL.into()).or_default();
        for (name, launcher) in &mut launchers {
            launcher.complete(name, folder, &root.nearest(&["launchers", name]))?;
        }
        let mut programs = BTreeMap::new();
        for field in root.read("programs", Field::entries)?.unwrap_or_default() {
            programs.insert(field.key().into(), Program::read(&field, folder)?);
        }
        if let Some((name, _)) = webhooks.iter().find(|(_, hook)| {
            !["http://", "https://"]
                .iter()
                .any(|scheme| hook.url.starts_with(scheme))
        }) {
            return Err(root
                .nearest(&["webhooks", name, "url"])
                .must("must start with http:// or https://"));
        }
        Ok(Self {
            launchers,
            programs,
            allow,
            server,
            tracking,
            webhooks,
        })
    }

    pub fn definitions(&self) -> Definitions {
        Definitions {
            launchers: self.launchers.clone(),
            programs: self.programs.clone(),
        }
    }

    pub fn launcher(&self, name: &str) -> Result<&LauncherSettings, Diagnostic> {
        self.launchers.get(name).ok_or_else(|| {
            let help = text::suggest(name, self.launchers.keys().map(String::as_str));
            Diagnostic::new(format!("the settings have no launcher `{name}`")).help(help)
        })
    }
}

/// A bare name is left for the `PATH`.
fn anchor_command(folder: &Path, path: &mut PathBuf) {
    if path.components().count() > 1 {
        *path = folder.join(&*path);
    }
}

fn accepted<'de, D: Deserializer<'de>>(input: D, kind: &ParamKind) -> Result<Value, D::Error> {
    kind.accept(&Value::deserialize(input)?)
        .map_err(|why| serde::de::Error::custom(format!("this {why}")))
}

fn duration<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    Ok(accepted(
        input,
        &ParamKind::Duration {
            min: None,
            max: Some(1e9),
        },
    )?
    .as_f64())
}

fn size<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u64>, D::Error> {
    Ok(accepted(
        input,
        &ParamKind::Size {
            min: None,
            max: None,
        },
    )?
    .as_i64()
    .map(|bytes| bytes as u64))
}

/// Settings whose values may be typed as numbers.
fn texts<'de, D: Deserializer<'de>>(input: D) -> Result<BTreeMap<String, String>, D::Error> {
    Ok(BTreeMap::<String, Value>::deserialize(input)?
        .into_iter()
        .map(|(key, value)| (key, value.to_string()))
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Settings, Diagnostic> {
        Settings::parse(text.as_bytes(), Path::new("/data"))
    }

    #[test]
    fn launchers_without_hosts_share_the_local_machine() {
        let settings = parse("\u{feff}[launchers.a]\r\nworker = 'bin/w'\r\nargs = ['--mca', 'osc', '^ucx', '-v']\r\n[launchers.b]\nhosts = ['x:2', 'y']").unwrap();
        let [local, a, b] = [LOCAL, "a", "b"].map(|name| settings.launcher(name).unwrap());
        assert_eq!(
            [&local.machine, &a.machine, &b.machine],
            [LOCAL, LOCAL, "b"]
        );
        assert_eq!(
            (a.worker.as_deref(), &a.args[..], &a.mca["osc"][..]),
            (
                Some(Path::new("/data/bin/w")),
                &["-v".to_owned()][..],
                "^ucx"
            )
        );
        assert_eq!(b.slots().collect::<Vec<_>>(), [("x", 2), ("y", 1)]);
    }

    #[test]
    fn mistakes_are_placed_and_explained() {
        for (text, line, expected) in [
            ("[launchers.a]\nhost = ['x']", 2, "did you mean `hosts`?"),
            (
                "[launchers.a]\nhosts = ['x:two']",
                2,
                "such as \"node1:64\"",
            ),
            ("[launchers.a]\npartition = 'p'", 2, "kind = \"slurm\""),
            ("[programs.p]\npath = '/p'\nargs = ['{m}']", 3, "{m}"),
            (
                "[programs.p]\npath = '/p'\nmetrics.t = { pattern = '(', unit = 's', better = 'lower' }",
                3,
                "regular expression",
            ),
            (
                "[programs.p]\npath = '/p'\nmetrics.t = { pattern = '(.)', unit = 's' }",
                3,
                "`better`",
            ),
            (
                "[programs.p]\npath = '/p'\nparams.n = { default = 0, min = 1 }",
                3,
                "at least 1",
            ),
            ("[webhooks.w]\nurl = 'chat'", 2, "http://"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(
                error.to_string().contains(expected) && error.place.as_ref().unwrap().line == line,
                "{text}: {error}"
            );
        }
    }
}
