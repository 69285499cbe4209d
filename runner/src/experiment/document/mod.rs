//! TOML as people write it: reading it with errors that point at their place, and editing it.

mod edit;
mod field;
mod location;
mod syntax;

pub use edit::{Edit, edit, from_json, parse_assignment, to_json};
pub use field::{Document, Field};
pub use location::{Location, Step};
pub use syntax::{deserialize, parse};
