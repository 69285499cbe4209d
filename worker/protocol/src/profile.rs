//! A launch's profile, as the profiler prints it on rank 0's stdout.
//!
//! `ranksweep-worker --profile PROGRAM ARGUMENT...` runs a rank under the profiler. Each line is
//! [`PREFIX`] and one of these, with times in nanoseconds:
//!
//! | Line | When |
//! |---|---|
//! | `other-mpi` | From any rank, in the place of all else |
//! | `start RANKS` | After `MPI_Init` |
//! | `call NAME COUNT TIME BYTES TIME_ON_BUSIEST_RANK` | At `MPI_Finalize`, for each function that was called |
//! | `rank MPI_TIME OTHER_TIME HOST` | For each rank, in their order |
//! | `resources PEAK_MEMORY CPU_TIME INVOLUNTARY_SWITCHES` | |
//! | `counters ERRNO CYCLES INSTRUCTIONS CACHE_MISSES` | They count only if `ERRNO` is 0 |
//! | `end CHECKSUM` | Last, so that a torn, lost or repeated line shows |

pub const FLAG: &str = "--profile";

/// The variable that tells the profiler where to print. Only a profiled rank has it.
pub const OUTPUT_VARIABLE: &str = "RANKSWEEP_PROFILE_OUTPUT";

pub const PREFIX: &str = "@ranksweep-profile ";

/// All that the profiler printed. Times are in seconds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PrintedProfile {
    pub calls: Vec<PrintedCall>,
    /// Every rank, in their order.
    pub ranks: Vec<PrintedRank>,
    pub peak_memory: u64,
    pub cpu_time: f64,
    pub involuntary_switches: u64,
    /// The `errno` with which some rank could not count, or 0.
    pub counter_error: i32,
    pub cycles: u64,
    pub instructions: u64,
    pub cache_misses: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PrintedCall {
    pub name: String,
    pub count: u64,
    pub time: f64,
    pub bytes: u64,
    pub time_on_busiest_rank: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PrintedRank {
    pub host: String,
    pub mpi: f64,
    pub other: f64,
}

/// Why the lines of a launch are no profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProfileError {
    #[error(
        "the profiler saw no call of MPI_Init: the program makes none, or has its MPI linked in \
         statically, or is started by a script that clears LD_PRELOAD"
    )]
    NeverStarted,
    #[error(
        "the program uses another MPI than the launcher's worker, which holds the profiler: give \
         the launcher a `worker` that was built with the program's mpicc"
    )]
    OtherMpi,
    #[error("the program ended without calling MPI_Finalize, where its profile is gathered")]
    NeverFinished,
    #[error("the launch started MPI more than once, and a profile is of one MPI program")]
    StartedTwice,
    #[error("a part of the profile was lost among the program's own output")]
    Damaged,
}

/// Reads the lines of one launch, each without its [`PREFIX`].
pub fn decode(lines: &[String]) -> Result<PrintedProfile, ProfileError> {
    if lines.iter().any(|line| line == "other-mpi") {
        return Err(ProfileError::OtherMpi);
    }
    let starts = lines.iter().filter(|line| line.starts_with("start "));
    match (starts.count(), lines.len()) {
        (_, 0) => Err(ProfileError::NeverStarted),
        (1, 1) => Err(ProfileError::NeverFinished),
        (2.., _) => Err(ProfileError::StartedTwice),
        _ => decode_whole(lines).ok_or(ProfileError::Damaged),
    }
}

/// The checksum of the lines before `end`.
pub fn checksum(lines: &[String]) -> u32 {
    let bytes = lines.iter().flat_map(|line| line.bytes());
    bytes.fold(0, |sum: u32, byte| {
        sum.wrapping_mul(31).wrapping_add(byte.into())
    })
}

fn decode_whole(lines: &[String]) -> Option<PrintedProfile> {
    let (last, lines) = lines.split_last()?;
    if last.strip_prefix("end ")?.parse() != Ok(checksum(lines)) {
        return None;
    }
    let seconds = |nanoseconds: &str| Some(nanoseconds.parse::<u64>().ok()? as f64 / 1e9);
    let mut profile = PrintedProfile::default();
    let mut world_size = 0;
    for line in lines {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["start", ranks] => world_size = ranks.parse().ok()?,
            ["call", name, count, time, bytes, on_busiest] => profile.calls.push(PrintedCall {
                name: name.into(),
                count: count.parse().ok()?,
                time: seconds(time)?,
                bytes: bytes.parse().ok()?,
                time_on_busiest_rank: seconds(on_busiest)?,
            }),
            ["rank", mpi, other, ref host @ ..] => profile.ranks.push(PrintedRank {
                host: host.join(" "),
                mpi: seconds(mpi)?,
                other: seconds(other)?,
            }),
            ["resources", peak_memory, cpu_time, switches] => {
                profile.peak_memory = peak_memory.parse().ok()?;
                profile.cpu_time = seconds(cpu_time)?;
                profile.involuntary_switches = switches.parse().ok()?;
            }
            ["counters", error, cycles, instructions, cache_misses] => {
                profile.counter_error = error.parse().ok()?;
                profile.cycles = cycles.parse().ok()?;
                profile.instructions = instructions.parse().ok()?;
                profile.cache_misses = cache_misses.parse().ok()?;
            }
            _ => return None,
        }
    }
    (world_size > 0 && profile.ranks.len() == world_size).then_some(profile)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_is_lost_torn_or_repeated_shows() {
        let text = "start 2\ncall MPI_Send 3 2000 24 500\nrank 500 9500 a\nrank 1500 8500 b\n\
                    resources 4096 20000 1\ncounters 0 7 8 9";
        let mut lines: Vec<String> = text.lines().map(Into::into).collect();
        lines.push(format!("end {}", checksum(&lines)));
        let profile = decode(&lines).unwrap();
        assert_eq!((profile.calls[0].time, profile.calls[0].bytes), (2e-6, 24));
        assert_eq!((&*profile.ranks[1].host, profile.cache_misses), ("b", 9));

        for place in 1..lines.len() {
            let [mut lost, mut torn, mut repeated] = [(); 3].map(|()| lines.clone());
            lost.remove(place);
            torn[place].pop();
            repeated.insert(place, lines[place].clone());
            for damaged in [lost, torn, repeated] {
                assert_eq!(decode(&damaged), Err(ProfileError::Damaged), "{damaged:?}");
            }
        }
        let twice = [lines.clone(), lines].concat();
        assert_eq!(decode(&twice), Err(ProfileError::StartedTwice));
    }
}
