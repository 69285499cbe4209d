//! The host that this process runs on.

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}
