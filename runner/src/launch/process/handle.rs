//! A hold on another process, which never passes to a later one that gets the same id.

use std::fs::File;
use std::io::{self, Read};

use rustix::fs::{Mode, OFlags, openat};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process, pidfd_send_signal};

const USUAL_FILE_BYTES: usize = 8 << 10;

/// It keeps the process's folder in `/proc` open, which every kernel ties to that one process.
pub struct ProcessHandle {
    pub pid: Pid,
    folder: File,
}

impl ProcessHandle {
    pub fn open(pid: Pid) -> io::Result<Self> {
        let folder = File::open(format!("/proc/{}", pid.as_raw_nonzero()))?;
        Ok(Self { pid, folder })
    }

    /// Reads one of the process's files in `/proc`. It fails once the process has been reaped.
    pub fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        let flags = OFlags::RDONLY | OFlags::CLOEXEC;
        let mut file = File::from(openat(&self.folder, name, flags, Mode::empty())?);
        // These files tell no size, so an empty buffer would grow through many small reads.
        let mut content = Vec::with_capacity(USUAL_FILE_BYTES);
        file.read_to_end(&mut content)?;
        Ok(content)
    }

    /// Sends a signal, unless the process has gone.
    pub fn signal(&self, signal: Signal) {
        match pidfd_send_signal(&self.folder, signal) {
            Ok(()) | Err(Errno::SRCH) => {}
            // Linux has that call since 5.1, and some containers forbid it.
            Err(_) => self.signal_by_id(signal),
        }
    }

    /// Makes sure that the id is still this process's, and signals it at once.
    ///
    /// Linux hands out ids in a cycle. To hit another process, this one would have to be reaped, and
    /// the cycle to reach its id, between the two calls.
    fn signal_by_id(&self, signal: Signal) {
        if self.read("stat").is_ok() {
            _ = kill_process(self.pid, signal);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Child, Command};

    use super::*;

    fn sleeper() -> Child {
        Command::new("sleep").arg("600").spawn().unwrap()
    }

    #[test]
    fn a_process_that_took_over_the_id_is_never_hit() {
        let mut first = sleeper();
        let mut handle = ProcessHandle::open(Pid::from_child(&first)).unwrap();
        handle.signal_by_id(Signal::KILL);
        assert_eq!(first.wait().unwrap().signal(), Some(Signal::KILL.as_raw()));

        // This is how the handle stands once its id has been given out again.
        let mut second = sleeper();
        handle.pid = Pid::from_child(&second);
        handle.signal(Signal::KILL);
        handle.signal_by_id(Signal::KILL);
        kill_process(handle.pid, Signal::TERM).unwrap();
        assert_eq!(second.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
    }
}
