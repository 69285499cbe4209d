//! The signals that ask this process to end, and what signals have done to another.

use futures_util::future::select_all;
use rustix::process::Signal as Number;
use tokio::runtime::Handle;
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::base::surrounding_job;

/// What LSF and Grid Engine send, and what users ask Slurm for, when a job's time runs out.
const END_OF_JOB: [Number; 3] = [Number::USR1, Number::USR2, Number::XCPU];

#[derive(Clone, Copy, PartialEq)]
pub enum Interrupt {
    /// Ctrl-C, SIGQUIT, SIGTERM, or the end of the scheduler's job around this process.
    Stop,
    /// SIGHUP: the terminal was closed.
    HangUp,
}

/// Catches the signals that would otherwise end this process and leave its launches running.
pub struct Interrupts {
    runtime: Handle,
    stops: Vec<Signal>,
    /// `None` under `nohup`, whose user wants the work to outlive the terminal.
    hang_up: Option<Signal>,
}

impl Interrupts {
    pub fn catch(runtime: &Handle) -> std::io::Result<Self> {
        let _inside_runtime = runtime.enter();
        let hang_up = (!ignores_hang_up()).then(|| signal(SignalKind::hangup()));
        let mut stops = vec![Number::INT, Number::QUIT, Number::TERM];
        if surrounding_job::current().is_ok() {
            stops.extend(END_OF_JOB);
        }
        let listen = |number: Number| signal(SignalKind::from_raw(number.as_raw()));
        Ok(Self {
            runtime: runtime.clone(),
            stops: stops.into_iter().map(listen).collect::<Result<_, _>>()?,
            hang_up: hang_up.transpose()?,
        })
    }

    pub fn wait(&mut self) -> Interrupt {
        self.runtime.clone().block_on(self.next())
    }

    async fn next(&mut self) -> Interrupt {
        let hang_up = async { self.hang_up.as_mut()?.recv().await };
        let stop = select_all(self.stops.iter_mut().map(|stop| Box::pin(stop.recv())));
        tokio::select! {
            _ = stop => Interrupt::Stop,
            Some(()) = hang_up => Interrupt::HangUp,
        }
    }
}

fn ignores_hang_up() -> bool {
    let ignored = status_field(std::process::id(), "SigIgn:")
        .and_then(|mask| u128::from_str_radix(&mask, 16).ok());
    // The mask's lowest bit stands for signal 1.
    ignored.is_some_and(|mask| mask & (1 << (Number::HUP.as_raw() - 1)) != 0)
}

/// Tells whether a process of this host is stopped, by Ctrl-Z, SIGSTOP or a debugger.
pub fn is_stopped(pid: u32) -> bool {
    status_field(pid, "State:").is_some_and(|state| state.starts_with(['T', 't']))
}

fn status_field(pid: u32, name: &str) -> Option<String> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(name))?;
    Some(value.trim().into())
}
