//! Expands a spec into the points to launch.

mod baselines;
mod bisection;
mod combination;
mod coverage;
mod crossing;
mod expand;
mod hosts;
mod label;
mod layout;
mod memory;
mod param_list;
mod point;
mod recover;
mod requirements;
mod resolve;
mod rounds;
mod rows;
mod scaling;
mod search;
mod searched;
#[cfg(test)]
pub(crate) mod tests;
mod together;
mod trial;
mod types;

pub use bisection::{
    Bisection, BisectionEnding, BisectionProbe, CommitPair, Culprit, Followed, PassedOver,
    ProbePurpose, RangeCommit,
};
pub use coverage::{Coverage, value_in_condition};
pub use label::{label, label_in_sweep, series_label};
pub use layout::{LayoutError, layout};
pub use param_list::ParamList;
pub use point::{Membership, Placement, Point};
pub use recover::recover_memberships;
pub use requirements::{MachineNames, UnfitRequirement, bind_requirements};
pub use resolve::resolve;
pub use rounds::{is_profiled_round, round_order};
pub use rows::{Planned, Source, expand_rows};
pub use search::{Leader, Search, SearchProgress};
pub use together::Company;
pub use trial::Trial;
pub use types::{CommitPlace, Outline, Plan, RowKey, SweepOutline};

// A plan holds these as the spec gave them.
pub use super::site::{Site, SiteHost};
pub use super::spec::{
    Against, Bind, Compare, Each, Labels, Launches, Requirement, Scaling, Schedule, Setup,
    show_value,
};
