//! What the runner and the worker say to each other. It knows no kernel.
//!
//! | The runner calls | The worker answers on stdout |
//! |---|---|
//! | `ranksweep-worker catalog` | A [`Catalog`], as JSON |
//! | `ranksweep-worker assess`, with a JSON list of [`Candidate`]s on stdin | A JSON list of [`Assessment`]s |
//! | `ranksweep-worker --records KERNEL NAME=VALUE...`, under `mpirun` | A [`Measurement`], as [`records`] |
//! | The same, followed by `--then NAME=VALUE...` for each further point | For each point, a [marker](records::point_marker) and its records |
//! | `ranksweep-worker --profile PROGRAM ARGUMENT...`, under `mpirun` | What the program prints, and its [`profile`] |

mod accept;
pub mod arguments;
mod assessment;
mod catalog;
mod measurement;
mod processor;
pub mod profile;
pub mod records;
mod suggest;
mod value;

pub use accept::ValueError;
pub use assessment::{Assessment, Candidate, Layout, Needs, Refusal, Sharing};
pub use catalog::{
    Better, Catalog, Ceiling, KernelInfo, MetricInfo, MetricRole, MpiFamily, ParamInfo, ParamKind,
};
pub use measurement::{Check, CoreUse, Host, Measurement, Reading, Spread};
pub use processor::processor_name;
pub use suggest::closest;
pub use value::{Params, Value, parse_duration, parse_size};

/// Raised whenever a runner and a worker of different releases would misread each other.
pub const VERSION: u32 = 1;
