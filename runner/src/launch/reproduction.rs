//! Writes the shell script that repeats a launch by hand, with all that surrounded its command.

use std::path::Path;

use itertools::Itertools;

use super::outcome::secrets;
use super::schedulers::{self, ManualJob};
use super::workplace::{OUTPUT_NAME, kept_name};
use crate::base::text::shell_quoted as quoted;
use crate::experiment::plan::Point;
use crate::experiment::settings::{LauncherSettings, Program, fill};

/// The options after which a starter's command lists `HOST:RANKS`.
const HOST_OPTIONS: [&str; 2] = ["--host", "-hosts"];

/// A launch that has run, with the definitions that it ran from.
pub struct Reproduction<'a> {
    /// As it was stored, with the operator's secrets hidden.
    pub command: &'a str,
    pub point: &'a Point,
    pub settings: &'a LauncherSettings,
    /// `None` for a kernel of the worker.
    pub program: Option<&'a Program>,
    /// Its experiment's uid.
    pub experiment: &'a str,
    /// The seconds that it was allowed.
    pub timeout: f64,
}

impl Reproduction<'_> {
    /// Gives a script for bash. It holds the operator's secrets, so only the owner may see it.
    pub fn script(&self, spool: &Path) -> String {
        let mut lines = vec!["#!/bin/bash".to_owned()];
        lines.extend(self.environment());
        lines.extend(self.fresh_folder(spool));
        if let Some(program) = self.program {
            lines.extend(self.files(program));
        }
        let launch = self.launch().join("\n");
        lines.push(match schedulers::of(self.settings) {
            None => launch,
            Some(scheduler) => {
                let job = ManualJob {
                    script: &format!("#!/bin/bash\nset -e -o pipefail\n{launch}\n"),
                    nodes: self.point.ranks_by_host.len(),
                    cores_per_node: self.point.most_cores_per_node(),
                    hosts: &self.named_hosts(),
                    time_limit: self.timeout,
                };
                scheduler.manual_submission(&job, self.settings)
            }
        });
        lines.join("\n") + "\n"
    }

    fn environment(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if !self.settings.modules.is_empty() {
            // `module` is a function of login shells.
            lines.push(r#"shopt -q login_shell || exec bash -l "$0""#.into());
            let modules = self.settings.modules.iter().map(|name| quoted(name));
            lines.push(format!("module load {} || exit", modules.format(" ")));
        }
        lines.push("set -e -o pipefail".into());
        for (name, value) in &self.settings.env {
            lines.push(format!("export {}", quoted(&format!("{name}={value}"))));
        }
        lines
    }

    /// The folder is named like that of a failed launch, and so is removed in time as those are.
    fn fresh_folder(&self, spool: &Path) -> Vec<String> {
        let pattern = spool.join(kept_name(self.experiment, "XXXXXX"));
        vec![
            format!("mkdir -p {}", quoted(&spool.to_string_lossy())),
            format!("folder=$(mktemp -d {})", quoted(&pattern.to_string_lossy())),
            r#"cd "$folder""#.into(),
            r#"echo "It runs in $folder" >&2"#.into(),
        ]
    }

    /// The lines that fill the folder, in the order in which a launch does that.
    fn files(&self, program: &Program) -> Vec<String> {
        let write = |name: &str, text: &str| {
            let filled = fill(text, self.point);
            format!("printf %s {} >{}", quoted(&filled), quoted(name))
        };
        let inline_files = program.files.iter();
        let mut lines = inline_files
            .map(|(name, text)| write(name, text))
            .collect_vec();
        for input in &program.inputs {
            let input = fill(&input.to_string_lossy(), self.point);
            lines.push(format!("cp -RL -- {} .", quoted(&input)));
        }
        for template in &program.templates {
            let name = template.file_name().unwrap_or_default().to_string_lossy();
            lines.push(match program.frozen.template(template) {
                Ok(text) => write(&name, &text),
                Err(error) => {
                    let message = format!("{} cannot be read: {error}", template.display());
                    format!("echo {} >&2; exit 1", quoted(&message))
                }
            });
        }
        lines
    }

    /// The command itself, and the program's `verify` after it.
    fn launch(&self) -> Vec<String> {
        let arguments = self.settings.args.iter().map(|word| quoted(word));
        let command = secrets::with_arguments_shown(self.command, &arguments.collect_vec());
        let verify = self.program.map_or(&[][..], |program| &program.verify);
        let Some((verifier, arguments)) = verify.split_first() else {
            return vec![format!("{command} </dev/null")];
        };
        let filled = arguments.iter().map(|word| quoted(&fill(word, self.point)));
        vec![
            format!("{command} </dev/null 2>&1 | tee {OUTPUT_NAME}"),
            format!("{} {}", quoted(verifier), filled.format(" ")),
        ]
    }

    /// The hosts that the starter was told to use. A scheduler chose them, so only the command
    /// has the names by which it knows them.
    fn named_hosts(&self) -> Vec<String> {
        let words = shlex::split(self.command).unwrap_or_default();
        let pairs = words.iter().tuple_windows();
        let mut starter_pairs = pairs.take_while(|(option, _)| *option != "-n");
        let list = starter_pairs.find_map(|(option, next)| {
            let follows_option = HOST_OPTIONS.contains(&option.as_str());
            let own_value = option.strip_prefix("--nodelist=");
            own_value.or(follows_option.then_some(next.as_str()))
        });
        let entries = list.into_iter().flat_map(|list| list.split(','));
        let hosts = entries.filter_map(|entry| entry.split(':').next());
        hosts.unique().map(String::from).collect()
    }
}
