//! A command that runs while the test goes on.

use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use super::{App, Ran, eventually};

pub struct Background {
    child: Child,
    out: NamedTempFile,
    err: NamedTempFile,
}

impl App {
    pub fn in_background(&self, line: &str) -> Background {
        Background::start(self.command(line))
    }
}

fn text(file: &NamedTempFile) -> String {
    std::fs::read_to_string(file).unwrap()
}

impl Background {
    pub fn start(mut command: Command) -> Self {
        let [out, err] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        command.stdout(out.reopen().unwrap());
        command.stderr(err.reopen().unwrap());
        let child = command.spawn().unwrap();
        Self { child, out, err }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Waits until its standard error holds a text.
    #[track_caller]
    pub fn says(&mut self, part: &str) {
        eventually(&format!("it says {part:?}"), || {
            let has_ended = self.child.try_wait().unwrap().is_some();
            let err = text(&self.err);
            assert!(
                err.contains(part) || !has_ended,
                "{part:?} is not in:\n{err}"
            );
            err.contains(part).then_some(())
        });
    }

    #[track_caller]
    pub fn finish(mut self) -> Ran {
        let status = eventually("the command ends", || self.child.try_wait().unwrap());
        Ran {
            status: status.code().unwrap_or(-1),
            out: text(&self.out),
            err: text(&self.err),
        }
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if self.child.try_wait().unwrap().is_none() {
            self.signal(Signal::TERM);
            self.signal(Signal::CONT);
            self.child.wait().unwrap();
        }
    }
}
