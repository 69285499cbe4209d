//! The `mca` and `env` keys that experiments may set. Many others amount to running code.

use crate::base::diagnostic::Diagnostic;
use crate::experiment::document::Field;

const DEFAULT_MCA: &[&str] = &[
    "btl",
    "pml",
    "mtl",
    "osc",
    "coll",
    "mpi_yield_when_idle",
    "mpi_leave_pinned",
    "btl_tcp_if_include",
    "btl_tcp_if_exclude",
    "btl_tcp_links",
    "btl_tcp_eager_limit",
    "btl_tcp_sndbuf",
    "btl_tcp_rcvbuf",
    "btl_vader_eager_limit",
    "btl_vader_max_send_size",
    "btl_vader_single_copy_mechanism",
    "btl_sm_eager_limit",
    "btl_sm_max_send_size",
    "smsc",
    "coll_tuned_use_dynamic_rules",
    "coll_tuned_priority",
    "coll_han_priority",
    "coll_sm_priority",
    "coll_basic_priority",
    "coll_hcoll_enable",
    "coll_ucc_enable",
    "coll_tuned_reduce_algorithm",
    "coll_tuned_reduce_algorithm_segmentsize",
    "coll_tuned_allreduce_algorithm",
    "coll_tuned_allgather_algorithm",
    "coll_tuned_alltoall_algorithm",
    "coll_tuned_barrier_algorithm",
    "coll_tuned_bcast_algorithm",
    "pml_ucx_tls",
    "pml_ucx_devices",
];

const DEFAULT_ENV: &[&str] = &[
    "RANKSWEEP_SIMD",
    "OMP_PROC_BIND",
    "OMP_PLACES",
    "OMP_SCHEDULE",
    "OMP_WAIT_POLICY",
    "OMP_STACKSIZE",
    "OMP_DYNAMIC",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "CUDA_VISIBLE_DEVICES",
    "MALLOC_TRIM_THRESHOLD_",
    "MALLOC_MMAP_THRESHOLD_",
    "UCX_TLS",
    "UCX_NET_DEVICES",
    "UCX_RNDV_THRESH",
    "UCX_RNDV_SCHEME",
    "UCX_MAX_RNDV_RAILS",
    "FI_PROVIDER",
    "I_MPI_FABRICS",
    "MPIR_CVAR_ASYNC_PROGRESS",
    "MPIR_CVAR_NOLOCAL",
    "MPIR_CVAR_REDUCE_INTRA_ALGORITHM",
    "MPIR_CVAR_ALLREDUCE_INTRA_ALGORITHM",
    "MPIR_CVAR_BCAST_INTRA_ALGORITHM",
    "MPICH_ASYNC_PROGRESS",
    "SHMEM_SYMMETRIC_SIZE",
    "NVSHMEM_SYMMETRIC_SIZE",
];

/// The keys that the operator adds to the default lists.
#[derive(Clone, Debug, Default)]
pub struct Allow {
    mca: Vec<String>,
    env: Vec<String>,
}

impl Allow {
    pub(super) fn read(table: &Field) -> Result<Self, Diagnostic> {
        table.allow(&["mca", "env"])?;
        Ok(Self {
            mca: table.quoted_texts_of("mca")?,
            env: table.quoted_texts_of("env")?,
        })
    }

    /// Adds the keys that another file allows.
    pub(super) fn extend(&mut self, other: Self) {
        self.mca.extend(other.mca);
        self.env.extend(other.env);
    }

    /// The `mca` keys that an experiment may set.
    pub fn mca(&self) -> Vec<&str> {
        let added = self.mca.iter().map(String::as_str);
        DEFAULT_MCA.iter().copied().chain(added).collect()
    }

    /// The `env` keys that an experiment may set.
    pub fn env(&self) -> Vec<&str> {
        let added = self.env.iter().map(String::as_str);
        DEFAULT_ENV.iter().copied().chain(added).collect()
    }

    /// Whether a value can stand on a starter's command line and do no harm.
    ///
    /// Open MPI hands values to a remote shell in double quotes, and reads a bare `:` as the start
    /// of another program.
    pub fn is_safe_value(value: &str) -> bool {
        value != ":"
            && value
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_.,:^/+=-".contains(c))
    }
}
