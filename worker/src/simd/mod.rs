//! Vector instructions, chosen at run time because login and compute nodes differ.

mod aligned;
mod prefetch;
mod real;
mod streaming;
mod warm_up;

pub use aligned::Aligned;
pub use prefetch::prefetch;
use pulp::{Scalar128b, Scalar512b, Simd, WithSimd};
pub use real::Real;
pub use streaming::{Stores, StreamingStores};
pub use warm_up::warm_up;

/// Names the level to use in place of the CPU's best.
const LEVEL_VARIABLE: &str = "RANKSWEEP_SIMD";

/// A set of vector instructions. A CPU that has one has all those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// AVX-512's lane counts in portable code, so that any CPU can test them.
    Emulated512,
    Portable,
    Avx2,
    Avx512,
}

/// The environment names a level that does not exist, or that this CPU cannot run.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{LEVEL_VARIABLE} is {name:?}, but this CPU offers {}", available.join(", "))]
pub struct UnavailableLevel {
    name: String,
    available: Vec<&'static str>,
}

impl Level {
    pub const ALL: [Self; 4] = [Self::Emulated512, Self::Portable, Self::Avx2, Self::Avx512];

    /// The level that the environment names, or else the best that this CPU has.
    pub fn selected() -> Result<Self, UnavailableLevel> {
        Self::named(&std::env::var(LEVEL_VARIABLE).unwrap_or_default())
    }

    fn named(name: &str) -> Result<Self, UnavailableLevel> {
        let name = name.trim();
        let is_wanted = |level: &Self| name.is_empty() || name.eq_ignore_ascii_case(level.name());
        Self::available()
            .rfind(is_wanted)
            .ok_or_else(|| UnavailableLevel {
                name: name.into(),
                available: Self::available().map(Self::name).collect(),
            })
    }

    /// The levels that this CPU can run, the best last.
    pub fn available() -> impl DoubleEndedIterator<Item = Self> {
        Self::ALL
            .into_iter()
            .filter(|level| level.try_dispatch(|| ()).is_some())
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Emulated512 => "emulated512",
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }

    /// How many `T` one vector holds.
    pub fn lanes<T>(self) -> usize {
        let bytes = match self {
            Self::Portable => 16,
            Self::Avx2 => 32,
            Self::Avx512 | Self::Emulated512 => 64,
        };
        bytes / size_of::<T>()
    }

    /// Runs `work` compiled for this level. What it calls is compiled so only if it is `#[inline(always)]`.
    ///
    /// # Panics
    ///
    /// If the level is not [available](Self::available).
    pub fn dispatch<W: WithSimd>(self, work: W) -> W::Output {
        self.try_dispatch(work)
            .unwrap_or_else(|| panic!("this CPU lacks {}", self.name()))
    }

    fn try_dispatch<W: WithSimd>(self, work: W) -> Option<W::Output> {
        match self {
            Self::Emulated512 => Some(Simd::vectorize(Scalar512b, work)),
            Self::Portable => Some(Simd::vectorize(Scalar128b, work)),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => pulp::x86::V3::try_new().map(|simd| Simd::vectorize(simd, work)),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => pulp::x86::V4::try_new().map(|simd| Simd::vectorize(simd, work)),
            #[cfg(not(target_arch = "x86_64"))]
            Self::Avx2 | Self::Avx512 => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Lanes;

    impl WithSimd for Lanes {
        type Output = (usize, usize);

        fn with_simd<S: Simd>(self, _: S) -> Self::Output {
            (S::F64_LANES, S::F32_LANES)
        }
    }

    #[test]
    fn each_level_runs_with_the_lanes_that_it_states() {
        for level in Level::available() {
            assert_eq!(
                level.dispatch(Lanes),
                (level.lanes::<f64>(), level.lanes::<f32>())
            );
        }
    }

    #[test]
    fn a_name_forces_its_level_and_emulation_is_never_the_default() {
        assert_eq!(Level::named(" Portable\n"), Ok(Level::Portable));
        assert!(Level::named("").unwrap() >= Level::Portable);
        assert!(
            Level::named("sse9")
                .unwrap_err()
                .to_string()
                .contains("offers emulated512, portable")
        );
    }
}
