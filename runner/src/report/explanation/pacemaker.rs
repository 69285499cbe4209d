//! The rank by which waiting is told from communication.

use crate::launch::profile::LaunchProfile;

/// The rank that is taken to wait for no other, so that its time in MPI is communication.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pacemaker {
    /// Whichever has the most time outside MPI in a launch.
    Busiest,
    Rank(u32),
}

impl Pacemaker {
    /// Its time outside MPI.
    pub fn computing(self, profile: &LaunchProfile) -> f64 {
        match self {
            Self::Busiest => profile.other.most,
            Self::Rank(rank) => profile.other_at_most(rank),
        }
    }

    /// The mean time outside MPI of all other ranks. A lone rank stands for itself.
    pub fn others_computing(self, profile: &LaunchProfile) -> f64 {
        if profile.world_size < 2 {
            return profile.other.mean;
        }
        let ranks = f64::from(profile.world_size);
        ((profile.other.mean * ranks - self.computing(profile)) / (ranks - 1.0)).max(0.0)
    }
}
