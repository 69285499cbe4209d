//! Identifies, starts and ends the MPI library.
#![allow(unsafe_code)]

use std::fmt::Display;
use std::io::Write;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use mpi::environment::{is_finalized, is_initialized, library_version};
use mpi::ffi;
use ranksweep_protocol::MpiFamily;
use ranksweep_protocol::records::ERROR_PREFIX;

use super::communicator::free_derived;
use super::raw::output;
use super::{Comm, openshmem};

/// Long enough for every rank to leave a barrier, also on a host whose cores are all busy.
const PAUSE_BEFORE_ENDING: Duration = Duration::from_millis(25);

/// The library's name and version on one line. It works before MPI starts.
pub fn mpi_library() -> String {
    let text = library_version().unwrap_or_default();
    let name = text.split(['\0', '\n', ',']).next().unwrap_or_default();
    name.split_whitespace()
        .filter(|word| *word != "Version:")
        .collect::<Vec<_>>()
        .join(" ")
}

pub fn mpi_family() -> MpiFamily {
    match mpi_library() {
        name if name.contains("Open MPI") => MpiFamily::OpenMpi,
        name if ["MPICH", "MVAPICH", "Intel"]
            .iter()
            .any(|relative| name.contains(relative)) =>
        {
            MpiFamily::Mpich
        }
        _ => MpiFamily::Other,
    }
}

/// A running MPI library. It has no `Drop`: finalising on one rank's way out would hang the rest.
pub struct Session {
    world: Comm,
    pauses_before_ending: bool,
}

impl Session {
    /// Starts MPI. `threads` lets a second thread take turns at calling it, which slows every call.
    ///
    /// `settings` are Open MPI's MCA parameters. One that the launcher has set keeps that value.
    pub fn start(threads: bool, settings: &[(&str, &str)]) -> Self {
        assert!(!is_initialized(), "MPI starts once");
        for (name, value) in settings {
            let variable = format!("OMPI_MCA_{name}");
            if std::env::var_os(&variable).is_none() {
                // SAFETY: no other thread exists before MPI starts.
                unsafe { std::env::set_var(variable, value) };
            }
        }
        // SAFETY: MPI is not running yet, and it accepts null for the command line.
        unsafe {
            let wanted = if threads {
                ffi::RSMPI_THREAD_SERIALIZED
            } else {
                ffi::RSMPI_THREAD_SINGLE
            };
            let provided = output(|out| ffi::MPI_Init_thread(null_mut(), null_mut(), wanted, out));
            assert!(
                provided >= wanted,
                "this MPI library does not support MPI_THREAD_SERIALIZED"
            );
            Self {
                world: Comm::from_raw(ffi::RSMPI_COMM_WORLD),
                pauses_before_ending: false,
            }
        }
    }

    pub fn world(&self) -> Comm {
        self.world
    }

    /// Tells it that the ranks are on several hosts, where ending MPICH takes care.
    ///
    /// Over UCX's TCP, a rank in `MPI_Finalize` answers the others only until they have answered it.
    /// One that gave its answer from within the last barrier then waits for ever for its own.
    pub fn guard_ending_across_hosts(&mut self) {
        self.pauses_before_ending = mpi_library().starts_with("MPICH");
    }

    /// Frees the communicators that a point has made, and gives its freed memory back to the
    /// system, so that the next point gets fresh pages. Collective, between points.
    pub fn release_leftovers(&mut self) {
        // SAFETY: a kernel holds only its parameters, so no communicator outlives its `run`.
        unsafe { free_derived() };
        #[cfg(target_env = "gnu")]
        {
            unsafe extern "C" {
                safe fn malloc_trim(bytes_to_keep: usize) -> std::ffi::c_int;
            }
            malloc_trim(0);
        }
    }

    /// Ends MPI and then the process, so that no handle outlives the library. Collective.
    pub fn exit(self, status: i32) -> ! {
        // A launcher kills the other ranks when one fails, perhaps before rank 0 has printed.
        self.world.barrier();
        if self.pauses_before_ending {
            std::thread::sleep(PAUSE_BEFORE_ENDING);
        }
        if !openshmem::finalize() {
            // SAFETY: MPI is running, and nothing calls it afterwards.
            unsafe { ffi::MPI_Finalize() };
        }
        std::process::exit(status)
    }
}

/// Prints an error on stderr. It makes one write, because the pieces of a line would mix with those
/// of other ranks, and under Open MPI 5 with stdout.
pub fn print_error(reason: impl Display) {
    _ = std::io::stderr().write_all(format!("{ERROR_PREFIX}{reason}\n").as_bytes());
}

/// Waits until the starter has taken all that this rank wrote to the pipe of its stderr.
///
/// Hydra's proxy passes an abort on ahead of waiting output, and `mpiexec` then exits without it.
fn wait_until_errors_are_read() {
    const LONGEST_WAIT: Duration = Duration::from_secs(1);
    let start = Instant::now();
    let has_unread = || rustix::io::ioctl_fionread(std::io::stderr()).is_ok_and(|bytes| bytes > 0);
    while has_unread() && start.elapsed() < LONGEST_WAIT {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Says why this rank cannot go on, and ends every rank at once.
pub fn give_up(reason: impl Display) -> ! {
    print_error(reason);
    if is_initialized() && !is_finalized() {
        wait_until_errors_are_read();
        // SAFETY: MPI is running.
        unsafe { ffi::MPI_Abort(ffi::RSMPI_COMM_WORLD, 1) };
    }
    std::process::exit(1)
}
