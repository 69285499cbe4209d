//! What a point asks of the GPUs, and what to say when they lack it.

use ranksweep_protocol::{Assessment, Layout, Needs, Refusal};

use super::sweep::pitch;
use crate::comm::give_up;
use crate::cuda::{Gpu, Installation, nvshmem};
use crate::harness::text::bytes;
use crate::harness::{Launch, fullest_host, host_name, needs_memory};
use crate::kernels::poisson2d::{Halo, Poisson2d};

/// Libraries and GPUs count only where the ranks will run: a login node may have none.
pub fn assess(params: &Poisson2d, layout: &Layout) -> Assessment {
    let ranks = layout.ranks() as usize;
    if let Some(why) = obstacle(params.halo, &layout.ranks_by_host) {
        return Err(Refusal::new(
            "halo",
            format!("on GPUs, {why}: choose another `halo`"),
        ));
    }
    if layout.local {
        let lacking = |param, value, why| {
            Refusal::new(
                param,
                format!("`{param}` is \"{value}\", but on {} {why}", host_name()),
            )
        };
        let installation = Installation::find().map_err(|why| lacking("device", "cuda", why))?;
        if params.halo == Halo::Nvshmem {
            nvshmem::version().map_err(|why| lacking("halo", "nvshmem", why))?;
        }
        // Which ranks share a GPU shows only in the launch, since a launcher may hide GPUs.
        let needed = device_bytes(params, if params.serial { 1 } else { ranks });
        if let Some(message) = shortage(needed, installation.most_memory(), "the largest GPU has") {
            return Err(Refusal::new("ny", message));
        }
    }
    // The host holds u and f and, with `serial`, the whole of each and a copy of u on rank 0.
    let host_bytes = |ranks| rows_bytes(params, ranks, 2, 7);
    let memory = host_bytes(ranks) * fullest_host(layout) as f64
        + if params.serial {
            1.5 * host_bytes(1)
        } else {
            0.0
        };
    Ok(Needs {
        gpus_per_host: fullest_host(layout) as u32,
        ..needs_memory(memory, "ny")
    })
}

fn obstacle(halo: Halo, ranks_by_host: &[u32]) -> Option<&'static str> {
    match halo {
        Halo::Put if ranks_by_host.len() > 1 => Some("\"put\" works within one host"),
        Halo::Nvshmem if ranks_by_host.iter().any(|&ranks| ranks != ranks_by_host[0]) => {
            Some("\"nvshmem\" needs the same number of ranks on every host")
        }
        _ => None,
    }
}

/// Collective. Takes this rank's GPU, and records it.
pub fn take_gpu(params: &Poisson2d, launch: &mut Launch) -> Gpu {
    let gpu = Installation::find()
        .unwrap_or_else(|why| give_up(&why))
        .take(launch.world);
    gpu.provenance()
        .iter()
        .for_each(|(name, value)| launch.provenance(name, value));
    if params.halo == Halo::Nvshmem {
        launch.provenance(
            "nvshmem",
            &nvshmem::version().unwrap_or_else(|why| give_up(&why)),
        );
    }
    let shared = device_bytes(params, launch.world.size()) * gpu.sharers() as f64;
    let alone = params.serial && launch.world.rank() == 0;
    let needed = shared.max(if alone { device_bytes(params, 1) } else { 0.0 });
    let message = shortage(
        needed,
        gpu.free_memory(),
        &format!("what is free on {} is", gpu.name()),
    );
    if let Some(message) = launch.world.first(message) {
        // The others wait here to be ended, so that the message stands once.
        if launch.world.rank() == 0 {
            give_up(&message);
        }
        launch.world.barrier();
    }
    gpu
}

/// u, its successor and f; f's halos, two pairs for u, and NVSHMEM's outgoing pair.
fn device_bytes(params: &Poisson2d, ranks: usize) -> f64 {
    rows_bytes(params, ranks, 3, 8)
}

/// The bytes of so many `grids` and `halos` on one of `ranks` ranks.
fn rows_bytes(params: &Poisson2d, ranks: usize, grids: usize, halos: usize) -> f64 {
    let rows = grids * (params.ny - 2).div_ceil(ranks) + halos * params.depth_on(ranks);
    let value_bytes = params.value_bytes();
    rows as f64 * (pitch(params.nx - 2, value_bytes) * value_bytes) as f64
}

fn shortage(needed: f64, present: usize, lead: &str) -> Option<String> {
    (needed > present as f64).then(|| {
        let (needed, present) = (bytes(needed as u64), bytes(present as u64));
        format!("this point needs {needed} of GPU memory, and {lead} {present}: lower `ny`")
    })
}
