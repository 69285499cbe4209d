//! What a point asks of the GPUs, and what to say when they lack it.

use ranksweep_protocol::{Assessment, Layout, Needs, Refusal};

use super::sweep::pitch;
use crate::comm::give_up;
use crate::cuda::{Gpu, Installation, Unavailable, nvshmem};
use crate::harness::{Launch, format_bytes, host_name, most_ranks_per_host, needs_memory};
use crate::kernels::poisson2d::params::{Halo, Poisson2d};

/// Refuses a GPU point that cannot work on `layout`, or says what it needs.
pub fn assess(params: &Poisson2d, layout: &Layout) -> Assessment {
    let ranks = layout.ranks() as usize;
    if let Some(obstacle) = halo_obstacle(params.halo, &layout.ranks_by_host) {
        let message = format!("on GPUs, {obstacle}: choose another `halo`");
        return Err(Refusal::new("halo", message));
    }
    // Libraries and GPUs count only where the ranks will run: a login node may have none.
    if layout.local {
        assess_this_host(params, ranks)?;
    }
    // Each rank pins u and f. With `serial`, rank 0 also holds the whole of each, and a copy of u.
    let pinned_bytes = |ranks| bytes_per_rank(params, ranks, 2, 7);
    let serial_bytes = if params.serial {
        1.5 * pinned_bytes(1)
    } else {
        0.0
    };
    let ranks_per_host = most_ranks_per_host(layout);
    Ok(Needs {
        gpus_per_host: ranks_per_host as u32,
        ..needs_memory(
            pinned_bytes(ranks) * ranks_per_host as f64 + serial_bytes,
            "ny",
        )
    })
}

fn halo_obstacle(halo: Halo, ranks_by_host: &[u32]) -> Option<&'static str> {
    match halo {
        Halo::Put if ranks_by_host.len() > 1 => Some("\"put\" works within one host"),
        Halo::Nvshmem if ranks_by_host.iter().any(|&ranks| ranks != ranks_by_host[0]) => {
            Some("\"nvshmem\" needs the same number of ranks on every host")
        }
        _ => None,
    }
}

fn assess_this_host(params: &Poisson2d, ranks: usize) -> Result<(), Refusal> {
    let refuse = |param, value, cause: Unavailable| {
        let message = format!("`{param}` is \"{value}\", but on {} {cause}", host_name());
        Refusal::new(param, message)
    };
    let installation = Installation::find().map_err(|cause| refuse("device", "cuda", cause))?;
    if params.halo == Halo::Nvshmem {
        nvshmem::version().map_err(|cause| refuse("halo", "nvshmem", cause))?;
    }
    // Which ranks share a GPU shows only in the launch, since a launcher may hide GPUs.
    let needed = gpu_bytes_per_rank(params, if params.serial { 1 } else { ranks });
    match memory_shortage(needed, installation.largest_memory(), "the largest GPU has") {
        Some(message) => Err(Refusal::new("ny", message)),
        None => Ok(()),
    }
}

/// Takes this rank's GPU and records it. It ends the launch if too little memory is free. Collective.
pub fn take_gpu(params: &Poisson2d, launch: &mut Launch) -> Gpu {
    let world = launch.world;
    let installation = Installation::find().unwrap_or_else(|cause| give_up(cause));
    let gpu = installation.take(world);
    for (name, value) in gpu.provenance() {
        launch.provenance(name, &value);
    }
    if params.halo == Halo::Nvshmem {
        let version = nvshmem::version().unwrap_or_else(|cause| give_up(cause));
        launch.provenance("nvshmem", &version);
    }

    let mut needed = gpu_bytes_per_rank(params, world.size()) * gpu.sharing_ranks() as f64;
    if params.serial && world.rank() == 0 {
        needed = needed.max(gpu_bytes_per_rank(params, 1));
    }
    let description = format!("the free memory on {} is", gpu.name());
    if let Some(message) = world.first(memory_shortage(needed, gpu.free_memory(), &description)) {
        // The other ranks wait here to be ended, so that the message is printed once.
        if world.rank() == 0 {
            give_up(message);
        }
        world.barrier();
    }
    gpu
}

/// A rank holds three grids (u, its successor and f) and eight halos: a pair for f, two pairs for
/// u, and NVSHMEM's outgoing pair.
fn gpu_bytes_per_rank(params: &Poisson2d, ranks: usize) -> f64 {
    bytes_per_rank(params, ranks, 3, 8)
}

/// The bytes of so many `grids` and `halos` on one of `ranks` ranks.
fn bytes_per_rank(params: &Poisson2d, ranks: usize, grids: usize, halos: usize) -> f64 {
    let rows = grids * params.most_rows_on(ranks) + halos * params.depth_on(ranks);
    let value_bytes = params.value_bytes();
    rows as f64 * (pitch(params.nx - 2, value_bytes) * value_bytes) as f64
}

/// The message if more is needed than is available. `description` stands before the latter's figure.
fn memory_shortage(needed: f64, available: usize, description: &str) -> Option<String> {
    (needed > available as f64).then(|| {
        let needed = format_bytes(needed as u64);
        let available = format_bytes(available as u64);
        format!(
            "this point needs {needed} of GPU memory, and {description} {available}: lower `ny`"
        )
    })
}
