//! The operator's settings: the only place for executables, raw flags, hosts, paths and addresses.

/// What `ranksweep.toml` holds. The default is what applies without one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {}
