//! `push`, which copies an experiment to a shared service as an archive.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::BufWriter;

use itertools::Itertools;
use serde::Serialize;

use super::transfer::{archive_of, download_archive, read_from_start, temporary_file};
use crate::base::host::host_name;
use crate::base::ids::ExperimentId;
use crate::base::text::check_name;
use crate::cli::arguments::PushArguments;
use crate::cli::client::{Connection, Purpose, Request, Target, segment};
use crate::cli::failure::{Failure, Result};
use crate::cli::output::Style;
use crate::cli::terminal;
use crate::experiment::settings::LOCAL;
use crate::queue::{Experiment, Role};
use crate::tracking::archive::{Renaming, Synopsis, copy_for_push};
use crate::tracking::imports::{ImportFormat, Imported};
use crate::tracking::machines::Machine;

const TOKEN_VARIABLE: &str = "RANKSWEEP_PUSH_TOKEN";

/// What `push --json` prints.
#[derive(Serialize)]
struct Pushed {
    /// Its id on the shared service. Null if that is of a release which cannot tell.
    id: Option<ExperimentId>,
    /// 1 if it was added.
    experiments: u64,
    /// 1 if it was there already.
    skipped: u64,
}

/// The shared service.
struct Receiver<'a> {
    url: &'a str,
    api: Connection,
}

pub fn run(source: &Connection, style: Style, arguments: &PushArguments) -> Result {
    let archive = download_archive(source, archive_of(arguments.id))?;
    // Other commands need not wait for the folder during the upload.
    source.close();
    let synopsis = Synopsis::of(read_from_start(&archive)?)?;
    let wanted_name = arguments.machine.as_deref();
    let this_host = source.data_folder().map(|_| host_name());
    let renaming = choose_renaming(&synopsis.machines, wanted_name, this_host)?;

    let receiver = Receiver::at(&arguments.to, source)?;
    let pushed = match receiver.find(&synopsis.uid)? {
        Some(id) => {
            receiver.check_copy(id, &synopsis, wanted_name)?;
            Pushed {
                id: Some(id),
                experiments: 0,
                skipped: 1,
            }
        }
        None => receiver.add(prepared(&archive, renaming.as_ref())?, &synopsis)?,
    };
    style.show(&pushed, |pushed| describe(pushed, arguments))
}

/// Decides which of an experiment's machines gets another name, and which.
///
/// `local` must get one, since it stands for another host on the shared service. `this_host` is
/// `None` if the experiment comes from a server, whose host is not known.
fn choose_renaming(
    machines: &BTreeSet<String>,
    wanted_name: Option<&str>,
    this_host: Option<String>,
) -> Result<Option<Renaming>> {
    let renaming = |from: &str, to: String| {
        let from = from.into();
        Ok(Some(Renaming { from, to }))
    };
    let Some(name) = wanted_name else {
        return match this_host.filter(|host| host != LOCAL && host != "localhost") {
            _ if !machines.contains(LOCAL) => Ok(None),
            Some(host) => renaming(LOCAL, host),
            None => Err(
                Failure::new("the machine `local` needs a name of its own there")
                    .help("give one with --machine"),
            ),
        };
    };
    check_name("--machine", name)?;
    if name == LOCAL || machines.len() > 1 && machines.contains(name) {
        let message = format!("--machine {name} would mix the histories of two machines");
        return Err(Failure::new(message).help("choose another name"));
    }
    match machines.iter().exactly_one() {
        Ok(only_machine) => renaming(only_machine, name.into()),
        Err(_) if machines.contains(LOCAL) => renaming(LOCAL, name.into()),
        Err(_) => {
            let names = machines.iter().join(", ");
            let message = format!("--machine cannot tell which machine to name, of {names}");
            Err(Failure::new(message).help("leave it out, or use `ranksweep machines rename`"))
        }
    }
}

fn prepared(archive: &File, renaming: Option<&Renaming>) -> Result<File> {
    let copy = temporary_file()?;
    copy_for_push(read_from_start(archive)?, renaming, BufWriter::new(&copy))?;
    Ok(copy)
}

fn describe(pushed: &Pushed, arguments: &PushArguments) -> String {
    let PushArguments { id, to, .. } = arguments;
    let as_id = pushed.id.map(|id| format!(", as experiment {id}"));
    let as_id = as_id.unwrap_or_default();
    if pushed.experiments > 0 {
        format!("Pushed experiment {id} to {to}{as_id}.\n")
    } else {
        format!("Experiment {id} is at {to} already{as_id}.\n")
    }
}

impl<'a> Receiver<'a> {
    fn at(url: &'a str, source: &Connection) -> Result<Self> {
        let token = std::env::var(TOKEN_VARIABLE).map_err(|_| {
            Failure::new(format!("`push` needs a token for {url}")).help(format!(
                "set {TOKEN_VARIABLE} to the token in the shared service's server.json"
            ))
        })?;
        let target = Target::Server {
            url: url.into(),
            token,
        };
        let purpose = Purpose {
            role: Role::Visit,
            uses_settings: false,
        };
        let api = Connection::new(target, purpose, &source.runtime);
        Ok(Self { url, api })
    }

    /// Gives the id that the experiment with this uid has there, if any.
    fn find(&self, uid: &str) -> Result<Option<ExperimentId>> {
        let request = Request::get(format!("uids/{}", segment(uid)));
        let experiment: Option<Experiment> = self.api.json_if_found(request)?;
        Ok(experiment.map(|experiment| experiment.id))
    }

    fn add(&self, archive: File, synopsis: &Synopsis) -> Result<Pushed> {
        let request = Request::post("import")
            .parameter("format", ImportFormat::Archive)
            .stream(move || read_from_start(&archive));
        let imported: Imported = self.api.json(request)?;
        imported.notes.iter().for_each(terminal::note);
        let id = self.find(&synopsis.uid)?;
        if let Some(baseline) = synopsis.baseline.as_ref().filter(|_| id.is_some())
            && self.find(baseline)?.is_none()
        {
            terminal::note(
                "its baseline is not there. It keeps its verdict, but links to no baseline: \
                 for that, push baselines first",
            );
        }
        Ok(Pushed {
            id,
            experiments: imported.experiments,
            skipped: imported.skipped,
        })
    }

    /// Refuses to call a push done if the copy that is there is not what this one would have made.
    fn check_copy(&self, id: ExperimentId, original: &Synopsis, machine: Option<&str>) -> Result {
        let url = self.url;
        let archive = download_archive(&self.api, archive_of(id))?;
        let copy = Synopsis::of(read_from_start(&archive)?)?;
        if copy.results != original.results {
            let message = format!(
                "it is at {url} already, as experiment {id}, but with other results: \
                 one of the two was read again since"
            );
            let help =
                format!("to replace that copy, `ranksweep delete {id} --server {url}` first");
            return Err(Failure::new(message).help(help));
        }
        if let Some(name) = machine
            && !copy.machines.contains(&self.current_name(name)?)
        {
            let message = format!(
                "--machine cannot take effect: it is at {url} already, as experiment {id} on {}",
                copy.machines.iter().join(", ")
            );
            let help = "leave it out, or use `ranksweep machines rename` there";
            return Err(Failure::new(message).help(help));
        }
        if copy.exclusions != original.exclusions {
            terminal::note(format!(
                "other results are excluded there than here, and stay so: \
                 `ranksweep exclude {id} --server {url}` or `restore` changes that"
            ));
        }
        Ok(())
    }

    /// Gives today's name of a machine there, which may have been renamed since the first push.
    fn current_name(&self, name: &str) -> Result<String> {
        let machines: Vec<Machine> = self.api.json(Request::get("machines"))?;
        let has_label = |machine: &&Machine| machine.labels.iter().any(|label| label == name);
        let named = machines.iter().find(|machine| machine.name == name);
        let machine = named.or_else(|| machines.iter().find(has_label));
        Ok(machine.map_or(name, |machine| &machine.name).into())
    }
}
