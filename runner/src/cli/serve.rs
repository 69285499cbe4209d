//! `serve`.

use tokio::net::TcpListener;
use tokio::runtime::Handle;

use super::arguments::Global;
use super::connection::{Owner, claim};
use super::follow::Interrupts;
use super::{Done, Failure, output};
use crate::queue::Role;

pub fn run(global: &Global, runtime: &Handle, listen: &str) -> Done {
    let folder = claim(global, |advert| advert.serving)?.map_err(|advert| {
        Failure::new(format!("process {} on {} is serving this data folder already, at {}: use that, or another folder with --data", advert.pid, advert.host, advert.url))
    })?;
    let listener = runtime.block_on(TcpListener::bind(listen)).map_err(|error| match error.kind() {
        std::io::ErrorKind::AddrInUse => Failure::new(format!("the port of {listen} is in use: choose another with --listen, or let 127.0.0.1:0 pick one")),
        _ => Failure::new(format!("cannot listen on {listen}: {error}; --listen takes an address and a port, such as 127.0.0.1:7420")),
    })?;
    let (path, mut interrupts) = (folder.path.clone(), Interrupts::new(runtime)?);
    let owner = Owner::start(folder, global, runtime, Role::Serve, listener)?;
    // Under systemd, standard output is the journal, which must not hold the token.
    if std::env::var_os("JOURNAL_STREAM").is_some() && !output::is_terminal() {
        output::print(format!(
            "Listening on {}; the token is in {}\n",
            owner.url,
            path.join("server.json").display()
        ))?;
    } else {
        output::print(format!(
            "Dashboard: {0}/#token={1}\nRead-only: {0}/#token={2}\n",
            owner.url, owner.tokens.token, owner.tokens.read_token
        ))?;
    }
    runtime.block_on(interrupts.next());
    tracing::info!("stopping; what has not finished goes on at the next start");
    Ok(0)
}
