//! TOML as people write it: reading it with errors that point at their place, and editing it.

mod comments;
mod edit;
mod field;
mod json;
mod location;
mod syntax;

pub use edit::{Edit, NoAssignment, edit, parse_assignment};
pub use field::{Document, Field};
pub use json::{from_json, to_json};
pub use location::{Location, Step};
pub use syntax::parse;
