//! Whether the code or the machine made an alert's change, and which commit.
//!
//! `sides` reads what the provenance says of the two sides. Where they are different builds, an
//! `investigation` runs a trial, and then perhaps a bisection, which `follow` takes from stage to
//! stage. `widen` chooses the commits of a second trial. `explain` makes the blame and its reason
//! of all that.

mod explain;
mod follow;
mod investigation;
mod sides;
mod sql;
mod widen;

pub use investigation::Investigation;
pub use sql::import_investigation;
