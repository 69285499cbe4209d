//! From the command line to the command that it names.

use std::process::ExitCode;
use std::sync::Arc;

use clap::CommandFactory;
use tokio::runtime::{Handle, Runtime};
use tracing::level_filters::LevelFilter;

use super::arguments::{Cli, Command, Global, ServiceCommand, Tool};
use super::client::{Connection, Purpose, Target};
use super::commands::{
    alerts, backfill, bisect, catalog, changes, check, detach, dry_run, experiments, files,
    imports, machines, plot, publish, push, reports, reproduce, schedules, series, serve, submit,
    timeline, transfer, upkeep,
};
use super::failure::{Failure, Result};
use super::output::{self, Style};
use super::{destination, logging, terminal};
use crate::base::error::Error;
use crate::launch::{self, process};
use crate::queue::Role;

pub fn main() -> ExitCode {
    let cli = Cli::read();
    #[expect(
        deprecated,
        reason = "the other provider adds minutes of C to every install"
    )]
    let provider = rustls::crypto::ring::default_provider();
    _ = provider.install_default();

    let runtime = start_runtime();
    let result = run(&cli, runtime.handle());
    runtime.shutdown_background();
    logging::flush();
    result.unwrap_or_else(Failure::report)
}

fn start_runtime() -> Runtime {
    // More threads would only wake up beside the ranks that are being timed.
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build()
        .expect("a runtime can be made")
}

fn run(cli: &Cli, runtime: &Handle) -> Result<ExitCode> {
    logging::start(match cli.command {
        Command::Serve { .. } => LevelFilter::INFO,
        _ => LevelFilter::WARN,
    })?;
    let style = if cli.global.json {
        Style::Json
    } else {
        Style::Text
    };
    match &cli.command {
        Command::Serve { listen } => serve::run(&cli.global, style, listen, runtime)?,
        Command::Tool(tool) => run_tool(tool, &cli.global, style, runtime)?,
        Command::Service(command) => {
            let purpose = purpose(command);
            let target = Target::choose(&cli.global, purpose.uses_settings)?;
            let connection = Arc::new(Connection::new(target, purpose, runtime));
            let result = run_on_service(command, &cli.global, &connection, style);
            connection.close();
            return result;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn purpose(command: &ServiceCommand) -> Purpose {
    use super::arguments::ScheduleAction::{Add, Edit};
    use ServiceCommand::*;

    let starts_launches = matches!(
        command,
        Run { detach: false, .. }
            | Detached { .. }
            | Submit { wait: true, .. }
            | Resume { .. }
            | Bisect { .. }
            | Rerun { .. }
    );
    Purpose {
        role: if starts_launches {
            Role::Run
        } else {
            Role::Visit
        },
        uses_settings: matches!(
            command,
            Run { .. }
                | Submit { .. }
                | Check { .. }
                | Bisect { .. }
                | Rerun { .. }
                | Reread { .. }
                | Init { .. }
                | Kernels { .. }
                | Schema
                | Doctor
                | Schedule {
                    action: Some(Add { .. } | Edit { .. })
                }
        ),
    }
}

fn run_on_service(
    command: &ServiceCommand,
    global: &Global,
    api: &Arc<Connection>,
    style: Style,
) -> Result<ExitCode> {
    use ServiceCommand::*;

    if dry_run::run_if_asked(command, api, style)? {
        return Ok(ExitCode::SUCCESS);
    }
    match command {
        // These have an exit status of their own.
        Run {
            file,
            report,
            commits: Some(commits),
            detach: false,
            ..
        } => return backfill::run(api, style, file, report, commits),
        Run {
            file,
            report,
            detach: false,
            idempotency_key,
            ..
        } => return submit::run(api, style, file, report, idempotency_key.as_deref()),
        Detached {
            id,
            bisection,
            backfill,
            report,
        } => return detach::take_over(api, style, *id, *bisection, backfill, report),
        Submit { file, report, wait } => return submit::submit(api, style, file, *wait, report),
        Resume { id, wait, report } => return submit::resume(api, style, *id, *wait, report),
        Rerun(arguments) => return submit::rerun(api, style, arguments),
        Bisect(arguments) if !arguments.detach => return bisect::run(api, style, arguments),
        Compare(arguments) => return reports::compare(api, style, arguments),
        Reproduce { launch, script } => return reproduce::run(api, style, *launch, *script),
        Doctor => return upkeep::doctor(api, style),

        Bisect(arguments) => detach::bisect(api, global, style, arguments),
        Run {
            file,
            report,
            commits: Some(commits),
            ..
        } => detach::backfill(api, global, style, file, report, commits),
        Run {
            file,
            report,
            detach: true,
            idempotency_key,
            ..
        } => detach::run(api, global, style, file, report, idempotency_key.as_deref()),
        Check { file } => check::run(api, style, file),
        Init { kernel } => catalog::init(api, style, kernel),
        Kernels { name, launcher } => {
            catalog::kernels(api, style, name.as_deref(), launcher.as_deref())
        }
        Schema => catalog::schema(api),
        List(filter) => experiments::list(api, style, filter),
        Logs(arguments) => experiments::logs(api, style, arguments),
        Files { id, launch, output } => files::run(api, style, *id, *launch, output.as_deref()),
        Cancel {
            id, backfill: true, ..
        } => experiments::act(api, style, *id, "backfill/cancel"),
        Cancel { id, .. } => experiments::act(api, style, *id, "cancel"),
        Pause { id } => experiments::act(api, style, *id, "pause"),
        Reread { id, .. } => experiments::reread(api, style, *id),
        Priority { id, priority } => experiments::set_priority(api, style, *id, *priority),
        Require { id, query } => reports::require(api, style, *id, query),
        Delete { ids, .. } => experiments::delete(api, style, ids),
        Show {
            ids,
            report,
            tables,
        } => reports::show(api, style, ids, report, tables),
        Plot(arguments) => plot::run(api, style, arguments),
        Publish { folder } => publish::run(api, style, folder),
        Export {
            id: Some(id),
            report,
            ..
        } if destination::asks_for_archive(report) => transfer::export_one(api, *id, report),
        Export {
            id: Some(id),
            report,
            ..
        } => reports::export(api, style, *id, report),
        Export {
            id: None, report, ..
        } => transfer::export_all(api, report),
        Import {
            file,
            format,
            options,
            dry_run,
        } => imports::import(api, style, file, *format, options, *dry_run),
        Imports { action } => imports::list_or_undo(api, style, action.as_ref()),
        Push(arguments) => push::run(api, style, arguments),
        Backup { file } => transfer::backup(api, style, file),
        Prune { older_than, .. } => upkeep::prune(api, style, older_than),
        Series { filter, paging } => series::list(api, style, filter, paging),
        History {
            series,
            query,
            minor,
        } => series::history(api, style, *series, query, *minor),
        Timeline { series, filter } => timeline::show(api, style, series, filter),
        Exclude {
            id, reason, series, ..
        } => series::exclude(api, style, *id, *series, reason),
        Restore { id, series } => series::restore(api, style, *id, *series),
        Alerts {
            action: None,
            filter,
        } => alerts::list(api, style, filter),
        Alerts {
            action: Some(action),
            ..
        } => alerts::act(api, style, action),
        Schedule { action } => schedules::run(api, style, action.as_ref()),
        Machines { action } => machines::machines(api, style, action.as_ref()),
        Notes { action } => machines::notes(api, style, action.as_ref()),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn run_tool(tool: &Tool, global: &Global, style: Style, runtime: &Handle) -> Result {
    // Wrappers pass these to every command, and they could not change a tool's result.
    for flag in ["data", "config", "server"] {
        if global.was_typed(flag) {
            terminal::note(format!("this command needs no --{flag}: leave it out"));
        }
    }
    if style == Style::Json && !matches!(tool, Tool::Changes { .. } | Tool::Openapi) {
        terminal::note("this command's result has no JSON form: leave out --json");
    }
    match tool {
        Tool::Changes {
            file,
            higher_is_better,
        } => changes::run(style, file, *higher_is_better),
        Tool::Openapi => output::print_indented(&crate::http::document()),
        Tool::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "ranksweep", &mut script);
            output::print(script)
        }
        Tool::Man { folder } => Ok(clap_mangen::generate_to(Cli::command(), folder)?),
        Tool::Drive { folder } => Ok(runtime
            .block_on(launch::drive(folder))
            .map_err(Error::from)?),
        Tool::Clear { tag } if process::is_tag(tag) => {
            runtime.block_on(process::clear(tag, false));
            Ok(())
        }
        Tool::Clear { .. } => Err(Failure::new("this is not the tag of a launch")),
    }
}
