//! The command line. It is a client of the REST API, and serves that itself where nothing else does.

mod api;
mod arguments;
mod catalog;
mod changes;
mod connection;
mod experiments;
mod failure;
mod follow;
mod logging;
mod output;
mod serve;
mod submit;
mod tracking;
mod upkeep;

use std::process::ExitCode;

use arguments::{Cli, Command};
use clap::{CommandFactory, Parser};
use connection::Connection;
use failure::Failure;
use logging::Log;
use tracing::level_filters::LevelFilter;

use crate::launch;
use crate::launch::process;
use crate::queue::Role;

/// The exit status, or why there is no result.
type Done = Result<u8, Failure>;

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    #[expect(
        deprecated,
        reason = "the other provider adds minutes of C to every install"
    )]
    let provider = rustls::crypto::ring::default_provider();
    _ = provider.install_default();

    // More threads would only wake up beside the ranks that are being timed.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build()
        .expect("a runtime can be made");
    let done = run(&cli, runtime.handle());
    runtime.shutdown_background();
    ExitCode::from(done.unwrap_or_else(Failure::report))
}

fn run(cli: &Cli, runtime: &tokio::runtime::Handle) -> Done {
    let _log = Log::start(match cli.command {
        Command::Serve { .. } => LevelFilter::INFO,
        _ => LevelFilter::WARN,
    })?;
    let connect = |role| Connection::open(&cli.global, runtime, role);
    let visit = || connect(Role::Visit);
    let waiting = |wait: bool| connect(if wait { Role::Run } else { Role::Visit });
    match &cli.command {
        Command::Serve { listen } => serve::run(&cli.global, runtime, listen),
        Command::Run { file, report } => submit::submit(file, report, true, || connect(Role::Run)),
        Command::Submit { file, report, wait } => {
            submit::submit(file, report, *wait, || waiting(*wait))
        }
        Command::Check { file } => submit::check(file, visit),
        Command::List(filter) => experiments::list(&visit()?, filter),
        Command::Show { id, report } => experiments::show(&visit()?, *id, report),
        Command::Logs(which) => experiments::logs(&visit()?, which),
        Command::Cancel { id } => experiments::act(&visit()?, *id, "cancel"),
        Command::Pause { id } => experiments::act(&visit()?, *id, "pause"),
        Command::Reread { id } => experiments::act(&visit()?, *id, "reread"),
        Command::Resume { id, wait, report } => {
            experiments::resume(connect(Role::Run)?, *id, *wait, report)
        }
        Command::Priority { id, priority } => experiments::prioritise(&visit()?, *id, *priority),
        Command::Rerun {
            id,
            failed,
            wait,
            report,
        } => experiments::rerun(connect(Role::Run)?, *id, *failed, *wait, report),
        Command::Delete { ids } => experiments::delete(&visit()?, ids),
        Command::Compare(comparing) => experiments::compare(&visit()?, comparing),
        Command::Export { id, report, .. } => upkeep::export(&visit()?, *id, report),
        Command::Import {
            file,
            format,
            options,
        } => upkeep::import(&visit()?, file, *format, options),
        Command::Backup { file } => upkeep::backup(&visit()?, file),
        Command::Prune { older_than } => upkeep::prune(&visit()?, older_than),
        Command::Doctor => upkeep::doctor(&visit()?),
        Command::Kernels { name, launcher } => {
            catalog::kernels(&visit()?, name.as_deref(), launcher.as_deref())
        }
        Command::Init { kernel } => catalog::init(&visit()?, kernel),
        Command::Schema => output::pretty(&visit()?.api.get("schema").json()?),
        Command::Changes {
            file,
            higher_is_better,
        } => changes::run(file, *higher_is_better, cli.global.json),
        Command::Tracking(command) => tracking::run(&visit()?, command),
        Command::Openapi => output::pretty(&crate::http::document()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "ranksweep", &mut script);
            output::print(script)
        }
        Command::Man { folder } => {
            Ok(clap_mangen::generate_to(Cli::command(), folder).map(|()| 0)?)
        }
        Command::Clear { tag } if process::is_tag(tag) => {
            runtime.block_on(process::clear(tag, false));
            Ok(0)
        }
        Command::Clear { .. } => Err(Failure::new("this is no launch's tag")),
        Command::Drive { folder } => runtime
            .block_on(launch::drive(folder))
            .map(|()| 0)
            .map_err(|error| crate::base::error::Error::from(error).into()),
    }
}
