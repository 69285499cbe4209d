//! What can keep a launch from having an outcome.

use crate::launch::workplace::Shortage;

#[derive(Debug)]
pub enum Setback {
    /// The dispatcher asked for its end.
    Stopped,
    /// This process was suspended while it timed the launch.
    Suspended,
    DiskFull(Shortage),
    /// Something other than the launch failed, such as the cluster. It spends a retry.
    Interrupted(String),
    /// It cannot be started, for this reason.
    Refused(String),
}
