//! What the worker says when something that it needs is not there.

use ranksweep_protocol::Layout;

use super::stand_in::Library::{Driver, Nvrtc, Nvshmem};
use super::stand_in::{on_stand_in, toolkit_stubs, with_libraries};
use crate::support::{Launch, assess, assess_on};

const SMALL: &str = "nx=64 ny=64 iterations=2";

#[track_caller]
fn assert_says(message: &str, words: &str) {
    assert!(message.contains(words), "`{words}` is not in: {message}");
}

/// Makes a launch that must start and then give up, without a result or a panic. Returns its reason.
#[track_caller]
fn gives_up(launch: Launch) -> String {
    let outcome = launch.output();
    assert!(
        outcome.expect_status(1).stdout.is_empty() && !outcome.stderr.contains(".rs:"),
        "{outcome}"
    );
    outcome
        .errors()
        .first()
        .unwrap_or_else(|| panic!("{outcome}"))
        .to_string()
}

#[test]
fn a_missing_library_is_named() {
    let point = format!("{SMALL} halo=nvshmem");
    let refusal = |folders: &[_]| with_libraries(folders.to_vec(), 2, &point).refused();
    assert_says(
        &refusal(&[Driver.hidden()]),
        "NVIDIA driver (libcuda.so.1) cannot be loaded",
    );
    assert_says(
        &refusal(&[Driver.played(), Nvrtc.hidden()]),
        "NVRTC (libnvrtc.so.13",
    );
    let without_nvshmem = [Driver.played(), Nvrtc.played(), Nvshmem.hidden()];
    assert_says(&refusal(&without_nvshmem), "NVSHMEM 3 cannot be loaded");
    with_libraries(without_nvshmem, 2, SMALL).passes();
}

#[test]
fn a_toolkits_stubs_do_not_hide_the_driver_or_nvrtc() {
    let folders = [toolkit_stubs(), Driver.played(), Nvrtc.played()];
    with_libraries(folders, 2, SMALL).passes();
}

#[test]
fn a_stub_under_the_name_of_the_driver_is_named() {
    let refusal = on_stand_in(1, SMALL).env("STAND_IN_IS_STUB", "1").refused();
    assert_says(&refusal, "take the toolkit's `stubs` folder off");
}

#[test]
fn an_unfit_gpu_or_driver_is_named() {
    let with = |name, value| on_stand_in(2, SMALL).env(name, value);
    assert_says(&with("STAND_IN_GPUS", "0").refused(), "sees no GPU");
    assert_says(
        &with("STAND_IN_CUDA", "12040").refused(),
        "NVRTC 13 is too new for a driver of CUDA 12",
    );
    assert_says(
        &gives_up(with("STAND_IN_ARCHITECTURE", "35")),
        "(sm_35): nvrtc: error: invalid value",
    );
    assert_says(
        &gives_up(with("STAND_IN_PEER_ACCESS", "0")),
        "choose another `halo`",
    );
}

#[test]
fn too_little_gpu_memory_is_named() {
    // A rank's 3 grids and 8 halos take 404 KiB.
    let point = "nx=514 ny=64 iterations=2";
    let with = |bytes: usize| on_stand_in(2, point).env("STAND_IN_MEMORY", &bytes.to_string());
    let one_rank = 404 << 10;
    let two_ranks = 2 * one_rank;
    with(one_rank).passes();
    assert_says(
        &with(one_rank - 1).refused(),
        "needs 404.0 KiB of GPU memory",
    );
    assert_says(&with(one_rank).arg("serial=true").refused(), "GPU memory");
    assert_says(
        &gives_up(with(two_ranks - 1).env("STAND_IN_GPUS", "1")),
        "needs 808.0 KiB of GPU memory",
    );
    assert_says(
        &gives_up(with(one_rank).env("STAND_IN_MEMORY_OF_OTHERS", "1")),
        "the free memory on",
    );
    assert_says(
        &gives_up(on_stand_in(1, "nx=100000 ny=3 halo=nvshmem")),
        "NVSHMEM_SYMMETRIC_SIZE",
    );
}

/// The worker's own calls to NVIDIA's NVRTC and NVSHMEM, as far as they go without a GPU.
#[test]
fn the_real_libraries_load_and_their_machine_code_reaches_the_driver() {
    let launch = with_libraries([Driver.played()], 1, &format!("{SMALL} halo=nvshmem"));
    assert_says(&gives_up(launch), "CUDA_ERROR_NO_BINARY_FOR_GPU");
}

#[test]
fn a_login_node_needs_no_gpu_to_assess_a_point() {
    let remote = |hosts: &[u32], point: &str| {
        let layout = Layout {
            ranks_by_host: hosts.into(),
            oversubscribed: false,
            local: false,
        };
        assess_on(layout, &format!("poisson2d device=cuda {point}"))
    };
    assert_eq!(remote(&[4, 4], "halo=nvshmem").unwrap().gpus_per_host, 4);
    assert_eq!(remote(&[4, 4], "halo=put").unwrap_err().param, "halo");
    assert_says(
        &remote(&[4, 3], "halo=nvshmem").unwrap_err().message,
        "same number of ranks",
    );
    assert!(remote(&[4, 3], "halo=sendrecv").is_ok());
    assert_eq!(
        assess(&[2], "poisson2d halo=nvshmem").unwrap_err().param,
        "halo"
    );
}
