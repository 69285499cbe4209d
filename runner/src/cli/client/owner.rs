//! Finds the process that owns a data folder, or becomes it.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use super::target::DataFolder;
use super::watchdog;
use crate::base::host::host_name;
use crate::cli::failure::Result;
use crate::cli::{signals, terminal};
use crate::database::folder::{Advert, Claim, Folder, Process, Tokens};
use crate::http;
use crate::queue::Role;
use crate::service::Service;

const BETWEEN_CLAIMS: Duration = Duration::from_millis(20);

/// A wait for a folder is explained once it has lasted this long.
const QUIET_WAIT: Duration = Duration::from_secs(2);

/// How a process gets at a data folder.
pub enum FolderAccess {
    /// The folder is now this process's own.
    Direct(Folder),
    /// Another process owns it, and takes requests.
    Through(Advert),
}

/// Waits until the folder is free, or has an owner that will do.
///
/// `objection` gives `None` for such an owner, and for any other a sentence that says why not.
pub fn wait_for_access(
    path: &Path,
    objection: impl Fn(&Advert) -> Option<String>,
) -> Result<FolderAccess> {
    let start = Instant::now();
    let mut last_explanation = String::new();
    loop {
        let explanation = match Folder::claim(path)? {
            Claim::Owned(folder) => return Ok(FolderAccess::Direct(folder)),
            Claim::Advertised(advert) => match objection(&advert) {
                None => return Ok(FolderAccess::Through(advert)),
                Some(reason) => explain_wait(path, Some(&advert.process), &reason),
            },
            Claim::Busy(process) => explain_wait(path, process.as_ref(), ""),
        };
        if start.elapsed() > QUIET_WAIT && explanation != last_explanation {
            terminal::tell(explanation.trim_end());
            last_explanation = explanation;
        }
        std::thread::sleep(BETWEEN_CLAIMS);
    }
}

fn explain_wait(path: &Path, owner: Option<&Process>, reason: &str) -> String {
    let which = match owner {
        None => String::new(),
        Some(Process { host, pid }) if *host != host_name() => {
            format!(" (process {pid} on {host})")
        }
        Some(&Process { pid, .. }) if signals::is_stopped(pid) => {
            return watchdog::stopped_owner(pid);
        }
        Some(Process { pid, .. }) => format!(" (process {pid})"),
    };
    format!(
        "Waiting for another ranksweep{which} to finish with {}. {reason}",
        path.display()
    )
}

/// The service, in this process. Dropping it stops the service cleanly, and frees the folder.
pub struct Owner {
    pub url: String,
    pub tokens: Tokens,
    service: Arc<Service>,
    listening: JoinHandle<()>,
    runtime: Handle,
}

impl Owner {
    pub fn start(
        folder: Folder,
        wanted: &DataFolder,
        role: Role,
        listener: TcpListener,
        runtime: &Handle,
    ) -> Result<Self> {
        let url = format!("http://{}", reachable_address(&listener)?);
        let is_server = role == Role::Serve;
        // Only a server's tokens need to last.
        let tokens = if is_server {
            folder.lasting_tokens()?
        } else {
            Tokens::random()
        };
        let service = runtime.block_on(Service::start(folder, wanted.config.as_deref(), role))?;
        let router = http::router(service.clone(), tokens.clone());
        let owner = Self {
            url,
            tokens,
            service,
            listening: runtime.spawn(http::serve(listener, router)),
            runtime: runtime.clone(),
        };
        // A visitor is gone in a moment, so others do better to wait for the folder.
        if role != Role::Visit {
            owner.folder().advertise(&Advert {
                url: owner.url.clone(),
                tokens: owner.tokens.clone(),
                process: Process::current(),
                serving: is_server,
                settings: Some(wanted.settings_name()),
                owner_key: Some(owner.folder().owner_key.clone()),
            })?;
        }
        Ok(owner)
    }

    pub fn folder(&self) -> &Folder {
        &self.service.queue.folder
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.runtime.block_on(self.service.stop());
        self.listening.abort();
        self.folder().release();
    }
}

/// Gives the address at which processes of this host reach a listener.
fn reachable_address(listener: &TcpListener) -> Result<SocketAddr> {
    let mut address = listener.local_addr()?;
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    Ok(address)
}
