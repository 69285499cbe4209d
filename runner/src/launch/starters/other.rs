//! A starter that is not recognised, such as a site's wrapper that prints no version.

use super::dialect::{Dialect, Invocation, StartRequest};
use super::hydra::Hydra;

pub struct Other;

impl Dialect for Other {
    // A plain launch needs only `-n`, which the MPI standard names. For hosts and binding, Hydra's
    // options are the best guess, since most vendors' libraries derive from MPICH.
    fn translate(&self, request: &StartRequest, invocation: &mut Invocation) {
        Hydra.translate(request, invocation);
    }
}
