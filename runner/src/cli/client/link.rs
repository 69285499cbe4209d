//! The tie between a command and the process that answers it, and how the next one is found.

use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use tokio::net::TcpListener;
use tokio::runtime::Handle;

use super::endpoint::Endpoint;
use super::owner::{FolderAccess, Owner, wait_for_access};
use super::target::DataFolder;
use crate::base::host::host_name;
use crate::cli::failure::{Failure, Result};
use crate::cli::terminal;
use crate::database::folder::{Advert, Folder, Process};
use crate::queue::Role;

/// How long a free folder is left to a server that has just gone, in case it is being restarted.
const RESTART_TIME: Duration = Duration::from_secs(3);
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

/// The process that answers a command's requests.
pub enum Answerer {
    /// The server that `--server` names.
    Remote,
    /// Another process of this host, which owns the data folder.
    Neighbour(Advert),
    ThisProcess(Owner),
}

pub struct Link {
    pub endpoint: Endpoint,
    pub answerer: Answerer,
}

impl Link {
    pub fn to_server(url: &str, token: &str) -> Self {
        Self {
            endpoint: Endpoint::new(url, token),
            answerer: Answerer::Remote,
        }
    }

    /// Links to the folder's owner, unless it is on another host or lacks the settings needed.
    pub fn to_neighbour(owner: Advert, wanted: &DataFolder, needs_settings: bool) -> Result<Self> {
        let Process { host, pid } = &owner.process;
        if *host != host_name() {
            return Err(Failure::new(format!(
                "the data folder is in use on {host} (process {pid}): work there, or pass --server"
            )));
        }
        if wanted.config.is_some() && !wanted.has_wanted_settings(&owner) {
            let reason = format!(
                "process {pid} owns the data folder, with {}",
                settings_of(&owner)
            );
            if needs_settings {
                return Err(
                    Failure::new(format!("--config cannot take effect: {reason}")).help(
                        "leave out --config and RANKSWEEP_CONFIG, and put your programs in the \
                         experiment's file or `include` them in those settings; or restart the \
                         server with your settings, or use another folder with --data",
                    ),
                );
            }
            terminal::note(format!("--config has no effect here: {reason}"));
        }
        Ok(Self {
            endpoint: Endpoint::new(&owner.url, &owner.tokens.token)
                .with_owner_key(owner.owner_key.clone()),
            answerer: Answerer::Neighbour(owner),
        })
    }

    /// Starts the service in this process, and links to that.
    pub fn to_this_process(
        folder: Folder,
        wanted: &DataFolder,
        role: Role,
        runtime: &Handle,
    ) -> Result<Self> {
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
        let owner = Owner::start(folder, wanted, role, listener, runtime)?;
        Ok(Self {
            endpoint: Endpoint::new(&owner.url, &owner.tokens.token)
                .with_owner_key(Some(owner.folder().owner_key.clone())),
            answerer: Answerer::ThisProcess(owner),
        })
    }

    /// Tells whether the other side is a server, which stays and works through the whole queue.
    pub fn is_to_server(&self) -> bool {
        match &self.answerer {
            Answerer::Remote => true,
            Answerer::Neighbour(owner) => owner.serving,
            Answerer::ThisProcess(_) => false,
        }
    }
}

/// Waits for a way into a folder. With `needs_settings`, a `run` that has others is waited out.
pub fn find_access(wanted: &DataFolder, needs_settings: bool) -> Result<FolderAccess> {
    wait_for_access(&wanted.path, |owner| {
        let must_wait = needs_settings && !owner.serving && !wanted.has_wanted_settings(owner);
        must_wait.then(|| {
            format!(
                "It works with {}; to go ahead now, give the same with --config, \
                 or another folder with --data.",
                settings_of(owner)
            )
        })
    })
}

/// Does what [`find_access`] does, but takes a free folder only if no server comes for it soon.
pub fn find_access_after_server(wanted: &DataFolder, needs_settings: bool) -> Result<FolderAccess> {
    let mut first_free = None;
    loop {
        let access = find_access(wanted, needs_settings)?;
        let free_time = first_free.get_or_insert_with(Instant::now).elapsed();
        if matches!(access, FolderAccess::Through(_)) || free_time > RESTART_TIME {
            return Ok(access);
        }
        drop(access);
        std::thread::sleep(BETWEEN_LOOKS);
    }
}

fn settings_of(owner: &Advert) -> String {
    match &owner.settings {
        Some(path) => format!("the settings {path}"),
        None => "settings of its own".into(),
    }
}
