//! Stops a program that was built for another MPI than its starter's.
//!
//! Such a program finds no starter that it knows, runs as many worlds of one rank, and exits with
//! 0. A variable that only the other library reads makes its `MPI_Init` fail instead. That also
//! works behind a wrapper script, and for a library that is linked statically or loaded late.

pub struct Tripwire {
    /// The name and the value of each variable. The launcher's `env` can override them.
    pub variables: &'static [(&'static str, &'static str)],
    /// What the library then prints, one or another.
    pub signs: &'static [&'static str],
    /// The library that it stops.
    pub library: &'static str,
    /// What the operator can do.
    pub remedy: &'static str,
}

const OWN_STARTER: &str = "set that MPI's `mpirun` for its launcher, or build it with this one's";

/// What Open MPI 5 says under a starter that speaks only PMI, and what it says in its place when
/// it cannot find its help texts.
pub const NO_PMIX: &str = "No PMIx server was reachable";
pub const NO_PMIX_TOPIC: &str = "no-pmix-but";

/// MPICH talks to its starter through the file descriptor in `PMI_FD`, and this one is not open.
/// MPICH 5 notices a starter that speaks only PMIx by itself.
pub const FOR_MPICH: Tripwire = Tripwire {
    variables: &[("PMI_FD", "987654")],
    signs: &["error; fd=987654", "unsupported PMI version PMIx"],
    library: "MPICH, or one that derives from it",
    remedy: OWN_STARTER,
};

/// Open MPI does not start without the component that it is told to use. Open MPI 4 would say so
/// through a daemon that often loses the message, unless it is told to start none.
pub const FOR_OPEN_MPI: Tripwire = Tripwire {
    variables: &[
        ("OMPI_MCA_pml", "built_for_another_mpi"),
        ("OMPI_MCA_ess_singleton_isolated", "1"),
    ],
    signs: &["Component: built_for_another_mpi", NO_PMIX, NO_PMIX_TOPIC],
    library: "Open MPI",
    remedy: OWN_STARTER,
};
