//! The signals that ask this process to end, and what signals have done to another.

use rustix::process::Signal as Number;
use tokio::runtime::Handle;
use tokio::signal::unix::{Signal, SignalKind, signal};

#[derive(Clone, Copy, PartialEq)]
pub enum Interrupt {
    /// Ctrl-C or SIGTERM.
    Stop,
    /// SIGHUP: the terminal was closed.
    HangUp,
}

/// Catches the signals that would otherwise end this process and leave its launches running.
pub struct Interrupts {
    runtime: Handle,
    interrupt: Signal,
    terminate: Signal,
    /// `None` under `nohup`, whose user wants the work to outlive the terminal.
    hang_up: Option<Signal>,
}

impl Interrupts {
    pub fn catch(runtime: &Handle) -> std::io::Result<Self> {
        let _inside_runtime = runtime.enter();
        let hang_up = (!ignores_hang_up()).then(|| signal(SignalKind::hangup()));
        Ok(Self {
            runtime: runtime.clone(),
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            hang_up: hang_up.transpose()?,
        })
    }

    pub fn wait(&mut self) -> Interrupt {
        self.runtime.clone().block_on(self.next())
    }

    async fn next(&mut self) -> Interrupt {
        let hang_up = async { self.hang_up.as_mut()?.recv().await };
        tokio::select! {
            _ = self.interrupt.recv() => Interrupt::Stop,
            _ = self.terminate.recv() => Interrupt::Stop,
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
