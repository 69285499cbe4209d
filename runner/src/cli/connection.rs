//! Finds the process that owns a data folder, or becomes it.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use etcetera::BaseStrategy;
use tokio::net::TcpListener;
use tokio::runtime::Handle;

use super::Failure;
use super::api::Api;
use super::arguments::Global;
use crate::base::host::host_name;
use crate::base::random::random_hex;
use crate::database::folder::{Advert, Claim, Folder, Tokens};
use crate::http;
use crate::queue::Role;
use crate::service::Service;

const LOOK_AGAIN: Duration = Duration::from_millis(20);

pub struct Connection {
    pub api: Api,
    pub global: Global,
    pub runtime: Handle,
    /// Set when this process is the owner.
    pub owner: Option<Owner>,
}

impl Connection {
    pub fn open(global: &Global, runtime: &Handle, role: Role) -> Result<Self, Failure> {
        let connected = |api, owner| Self {
            api,
            global: global.clone(),
            runtime: runtime.clone(),
            owner,
        };
        if let Some(url) = &global.server {
            let token = std::env::var("RANKSWEEP_TOKEN").map_err(|_| {
                Failure::new(
                    "--server needs a token: set RANKSWEEP_TOKEN to the one in its server.json",
                )
            })?;
            return Ok(connected(Api::new(url, &token), None));
        }
        match claim(global, |_| true)? {
            Ok(folder) => {
                let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
                let owner = Owner::start(folder, global, runtime, role, listener)?;
                Ok(connected(
                    Api::new(&owner.url, &owner.tokens.token),
                    Some(owner),
                ))
            }
            Err(advert) if advert.host != host_name() => Err(Failure::new(format!(
                "the data folder is in use on {} (process {}): work there, or pass --server",
                advert.host, advert.pid
            ))),
            Err(advert) => {
                if global.config.is_some() {
                    eprintln!(
                        "note: process {} owns the data folder, so its settings apply and --config does not",
                        advert.pid
                    );
                }
                Ok(connected(Api::new(&advert.url, &advert.tokens.token), None))
            }
        }
    }
}

/// Waits until the folder is free, or has an owner whose advert is `wanted`.
pub fn claim(
    global: &Global,
    wanted: impl Fn(&Advert) -> bool,
) -> Result<Result<Folder, Advert>, Failure> {
    let standard = || {
        etcetera::choose_base_strategy()
            .map(|places| places.data_dir().join("ranksweep"))
            .map_err(|_| Failure::new("there is no home folder: pass --data"))
    };
    let path: PathBuf = global.data.clone().map_or_else(standard, Ok)?;
    let mut quiet_until = Some(Instant::now() + Duration::from_secs(2));
    loop {
        match Folder::claim(&path)? {
            Claim::Owned(folder) => return Ok(Ok(folder)),
            Claim::Taken(Some(advert)) if wanted(&advert) => return Ok(Err(advert)),
            Claim::Taken(_) => std::thread::sleep(LOOK_AGAIN),
        }
        if quiet_until
            .take_if(|until| Instant::now() > *until)
            .is_some()
        {
            eprintln!(
                "Waiting for another ranksweep to finish with {}",
                path.display()
            );
        }
    }
}

/// The service, in this process. Dropping it stops it cleanly.
pub struct Owner {
    pub url: String,
    pub tokens: Tokens,
    service: Arc<Service>,
    runtime: Handle,
}

impl Owner {
    pub fn start(
        folder: Folder,
        global: &Global,
        runtime: &Handle,
        role: Role,
        listener: TcpListener,
    ) -> Result<Self, Failure> {
        let mut address: SocketAddr = listener.local_addr()?;
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        // Only a server's tokens need to last.
        let tokens = if role == Role::Serve {
            folder.tokens()?
        } else {
            Tokens {
                token: random_hex::<24>(),
                read_token: random_hex::<24>(),
            }
        };
        let service = runtime.block_on(Service::start(folder, global.config.as_deref(), role))?;
        runtime.spawn(http::serve(
            listener,
            http::router(service.clone(), tokens.clone()),
        ));
        let owner = Self {
            url: format!("http://{address}"),
            tokens,
            service,
            runtime: runtime.clone(),
        };
        if role != Role::Visit {
            owner
                .service
                .queue
                .folder
                .advertise(&owner.url, &owner.tokens, role == Role::Serve)?;
        }
        Ok(owner)
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.runtime.block_on(self.service.stop());
    }
}
