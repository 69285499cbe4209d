//! The profiler, on programs in `tests/profiled` whose calls are known.

use std::process::Command;
use std::time::Instant;

use ranksweep_protocol::profile::{self, PrintedProfile};
use tempfile::TempDir;

use crate::support::*;

/// The name, the count and the bytes of each call, in the order of the names.
type Calls<'a> = [(&'a str, u64, u64)];

const OF_C: &Calls = &[
    ("MPI_Allreduce", 14, 14 * 24),
    ("MPI_Alltoallv", 2, 2 * 24),
    ("MPI_Bcast", 2, 2 * 11),
    ("MPI_Cart_create", 2, 0),
    ("MPI_Comm_free", 2, 0),
    ("MPI_File_close", 2, 0),
    ("MPI_File_open", 2, 0),
    ("MPI_File_read_at", 2, 2 * 400),
    ("MPI_File_write_at_all", 2, 2 * 800),
    ("MPI_Gather", 2, 2 * 16),
    ("MPI_Get", 2, 2 * 16),
    ("MPI_Ibcast", 2, 2 * 9),
    ("MPI_Irecv", 2, 2 * 48),
    ("MPI_Isend", 2, 2 * 48),
    ("MPI_Neighbor_alltoall", 2, 2 * 24),
    ("MPI_Put", 2, 2 * 48),
    ("MPI_Recv", 100, 100 * 80),
    ("MPI_Recv_init", 2, 0),
    ("MPI_Scatterv", 2, 4 + 8),
    ("MPI_Send", 100, 100 * 80),
    ("MPI_Send_init", 2, 0),
    ("MPI_Ssend", 2, 0),
    ("MPI_Startall", 6, 6 * 40),
    ("MPI_Test", 2, 0),
    ("MPI_Wait", 2, 0),
    ("MPI_Waitall", 8, 0),
    ("MPI_Win_allocate", 2, 0),
    ("MPI_Win_fence", 4, 0),
    ("MPI_Win_free", 2, 0),
];

const OF_FORTRAN: &Calls = &[
    ("MPI_Allgather", 2, 2 * 16),
    ("MPI_Allreduce", 10, 10 * 24),
    ("MPI_Barrier", 2, 0),
    ("MPI_Isend", 5, 5 * 80),
    ("MPI_Recv", 5, 5 * 80),
    ("MPI_Wait", 5, 0),
];

/// A folder in which programs are built and run.
struct Bench(TempDir);

impl Bench {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// `compiler` is `cc`, or one of the worker's MPI, such as `mpifort`.
    fn compile(&self, compiler: &str, source: &str, options: &str) {
        let compiler = match compiler {
            "cc" => compiler.into(),
            _ => mpi_tool(compiler),
        };
        let source = format!("{}/tests/profiled/{source}", env!("CARGO_MANIFEST_DIR"));
        let mut command = Command::new(compiler);
        command.arg(source).args(options.split(' '));
        succeed(command.current_dir(&self.0));
    }

    /// Runs a line of `sh` as each rank.
    fn profile(&self, ranks: usize, line: &str) -> PrintedProfile {
        let line = format!("cd '{}' && {line}", self.0.path().display());
        let launch = launch(ranks, "--profile sh -c").arg(&line);
        profile_of(&launch.by_hand().output())
    }
}

#[track_caller]
fn profile_of(outcome: &Outcome) -> PrintedProfile {
    let lines = outcome.expect_status(0).stdout.lines();
    let lines = lines.filter_map(|line| line.strip_prefix(profile::PREFIX));
    profile::decode(&lines.map(Into::into).collect::<Vec<_>>())
        .unwrap_or_else(|error| panic!("{error}: {outcome}"))
}

fn calls(profile: &PrintedProfile) -> Vec<(&str, u64, u64)> {
    let calls = profile.calls.iter();
    let mut calls: Vec<_> = calls
        .map(|call| (&*call.name, call.count, call.bytes))
        .collect();
    calls.sort();
    calls
}

#[test]
fn counts_and_bytes_are_exact_in_c() {
    let bench = Bench::new();
    bench.compile("mpicc", "known.c", "-o known");
    assert_eq!(calls(&bench.profile(2, "./known >/dev/null")), OF_C);
}

#[test]
fn a_program_that_opens_its_mpi_late_is_profiled() {
    let bench = Bench::new();
    bench.compile("mpicc", "known.c", "-shared -fPIC -o known.so");
    bench.compile("cc", "late.c", "-ldl -o late");
    assert_eq!(calls(&bench.profile(2, "./late ./known.so")), OF_C);
}

#[test]
fn each_fortran_binding_counts_each_call_once() {
    let bench = Bench::new();
    for binding in ["MPIF_H", "MPI_MODULE", "MPI_F08"] {
        let options = format!("-D{binding} -fallow-argument-mismatch -o known");
        bench.compile("mpifort", "known.F90", &options);
        assert_eq!(calls(&bench.profile(2, "./known")), OF_FORTRAN, "{binding}");
    }
}

#[test]
fn threads_lose_no_call_and_count_time_that_they_share_once() {
    let bench = Bench::new();
    bench.compile("mpicxx", "threads.cpp", "-pthread -o threads");
    let start = Instant::now();
    let profile = bench.profile(2, "./threads");
    let expected = [
        ("MPI_Iprobe", 16_000, 0),
        ("MPI_Recv", 8, 32),
        ("MPI_Send", 8, 32),
    ];
    assert_eq!(calls(&profile), expected);
    let rank = &profile.ranks[0];
    let in_calls: f64 = profile.calls.iter().map(|call| call.time).sum();
    assert!(
        (in_calls - rank.mpi - profile.ranks[1].mpi).abs() < 1e-6,
        "{profile:?}"
    );
    // Counted for each thread, the waits would outlast the run, and leave no time outside MPI.
    assert!(rank.mpi > 0.0 && rank.other > 0.0, "{profile:?}");
    assert!(rank.mpi + rank.other < start.elapsed().as_secs_f64());
}

#[test]
fn a_kernel_passes_its_checks_under_the_profiler() {
    let launch = launch(2, "--profile").arg(WORKER).arg("--records");
    let outcome = launch.arg("reduce").arg("size=8000").by_hand().output();
    let profile = profile_of(&outcome);
    assert!(outcome.measurement().checks.iter().all(|it| it.passed));
    assert_eq!(profile.ranks.len(), 2);
    assert!(!profile.calls.is_empty() && profile.peak_memory > 1 << 20);
}
