//! `serve`.

use std::io::ErrorKind;

use serde_json::json;
use tokio::net::TcpListener;
use tokio::runtime::Handle;

use crate::cli::arguments::Global;
use crate::cli::client::{DataFolder, FolderAccess, Owner, wait_for_access};
use crate::cli::failure::{Failure, Result};
use crate::cli::output::{self, Style};
use crate::cli::signals::Interrupts;
use crate::database::folder::{self, Folder};
use crate::queue::Role;

pub fn run(global: &Global, style: Style, address: &str, runtime: &Handle) -> Result {
    if global.was_typed("server") {
        let message = "--server names a server to work on, while `serve` starts one";
        return Err(Failure::new(message).help("choose its address with --listen HOST:PORT"));
    }
    let wanted = DataFolder::choose(global)?;
    let folder = claim(&wanted)?;
    let listener = listen(address, runtime)?;
    let mut interrupts = Interrupts::catch(runtime)?;
    let owner = Owner::start(folder, &wanted, Role::Serve, listener, runtime)?;
    print_links(&owner, style)?;
    interrupts.wait();
    tracing::info!("stopping; what has not finished goes on at the next start");
    Ok(())
}

/// Waits for other commands to finish with the folder. Another server is an error.
fn claim(wanted: &DataFolder) -> Result<Folder> {
    let _shows_that_a_server_waits = folder::ask_for(&wanted.path);
    let access = wait_for_access(&wanted.path, |owner| {
        (!owner.serving).then(|| "It is running an experiment.".into())
    })?;
    match access {
        FolderAccess::Direct(folder) => Ok(folder),
        FolderAccess::Through(server) => Err(Failure::new(format!(
            "process {} on {} is serving this data folder already, at {}",
            server.process.pid, server.process.host, server.url
        ))
        .help("use that server, or another folder with --data")),
    }
}

fn listen(address: &str, runtime: &Handle) -> Result<TcpListener> {
    let bound = runtime.block_on(TcpListener::bind(address));
    bound.map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => Failure::new(format!("the port of {address} is in use"))
            .help("choose another with --listen, or let 127.0.0.1:0 pick one"),
        _ => Failure::new(format!("cannot listen on {address}: {error}"))
            .help("--listen takes an address and a port, such as 127.0.0.1:7420"),
    })
}

fn print_links(owner: &Owner, style: Style) -> Result {
    let Owner { url, tokens, .. } = owner;
    // Under systemd, standard output is the journal, which must not hold the token.
    if std::env::var_os("JOURNAL_STREAM").is_some() && !output::is_terminal() {
        let token_file = owner.folder().path.join("server.json");
        return style.show(&json!({"url": url}), |_| {
            format!(
                "Listening on {url}; the token is in {}\n",
                token_file.display()
            )
        });
    }
    let links = json!({"url": url, "token": tokens.token, "read_token": tokens.read_token});
    style.show(&links, |_| {
        format!(
            "Dashboard: {url}/#token={}\nRead-only: {url}/#token={}\n",
            tokens.token, tokens.read_token
        )
    })
}
