//! `make test-gpu`: the reference values and the speeds, on a machine that has a GPU.

use std::sync::LazyLock;

use ranksweep_protocol::Measurement;

use super::solving::{check_awkward_shapes, on_cpu};
use super::{nvidia, stand_in};
use crate::poisson2d::{METHODS, REFERENCES, assert_reference, exact_facts};
use crate::support::{Launch, assess, launch, metric};

const LARGE: &str = "nx=8192 ny=8192 iterations=1000";
const ROUNDS: usize = 3;

/// A launch of `poisson2d` on this machine's GPU.
fn on_gpu(ranks: usize, point: &str) -> Launch {
    // The machine's own libraries serve if it has both; otherwise NVIDIA's packages join them.
    static LIBRARY_PATH: LazyLock<String> = LazyLock::new(|| {
        nvidia::library_path(match assess(&[1], "poisson2d device=cuda halo=nvshmem") {
            Ok(_) => Vec::new(),
            Err(refusal) if refusal.message.contains("LD_LIBRARY_PATH") => {
                nvidia::libraries().into()
            }
            Err(refusal) => panic!("this test needs a GPU: {refusal}"),
        })
    });
    launch(ranks, &format!("poisson2d device=cuda {point}")).env("LD_LIBRARY_PATH", &LIBRARY_PATH)
}

fn measure_on_gpu(ranks: usize, point: &str) -> Measurement {
    let measurement = on_gpu(ranks, point).passes();
    assert!(
        !measurement.provenance["gpu"].contains(stand_in::NAME),
        "this is the stand-in, not a GPU"
    );
    measurement
}

// Each halo has a test of its own, so that a fault of one hides neither the others nor the speeds.
#[test]
#[ignore = "needs a GPU: run `make test-gpu`"]
fn put_gives_the_reference_values_on_a_real_gpu() {
    check_references("put");
}

#[test]
#[ignore = "needs a GPU: run `make test-gpu`"]
fn sendrecv_gives_the_reference_values_on_a_real_gpu() {
    check_references("sendrecv");
}

#[test]
#[ignore = "needs a GPU: run `make test-gpu`"]
fn nvshmem_gives_the_reference_values_on_a_real_gpu() {
    check_references("nvshmem");
}

#[test]
#[ignore = "needs a GPU: run `make test-gpu`"]
fn awkward_shapes_give_the_bits_of_the_cpu_on_a_real_gpu() {
    check_awkward_shapes(measure_on_gpu);
}

fn check_references(halo: &str) {
    let references = REFERENCES.map(|(point, expected)| (point, Some(expected)));
    let in_single_precision = ("nx=1031 ny=277 iterations=43 precision=f32", None);
    for (point, expected) in references.into_iter().chain([in_single_precision]) {
        let cpu_facts = on_cpu(point);
        for (method, ranks) in METHODS
            .into_iter()
            .flat_map(|method| [(method, 1), (method, 2)])
        {
            let options = format!("{point} method={method} halo={halo}");
            let measurement = measure_on_gpu(ranks, &options);
            expected.inspect(|&expected| assert_reference(&measurement, expected));
            assert_eq!(exact_facts(&measurement), cpu_facts, "{options} on {ranks}");
        }
        println!("halo={halo} {point}: as on the CPU, for every method at 1 and 2 ranks");
    }
}

fn median(launches: [&Measurement; ROUNDS], figure: impl Fn(&Measurement) -> f64) -> f64 {
    let mut figures = launches.map(figure);
    figures.sort_by(f64::total_cmp);
    figures[ROUNDS / 2]
}

fn seconds_on_gpu(launch: &Measurement) -> f64 {
    metric(launch, "time") - metric(launch, "transfer_time")
}

fn share_of_copy(launch: &Measurement) -> f64 {
    metric(launch, "gpu_bandwidth") / metric(launch, "copy_bandwidth")
}

#[test]
#[ignore = "needs a GPU: run `make test-gpu`"]
fn large_grids_pass_and_their_speeds_are_printed_on_a_real_gpu() {
    for (name, value) in measure_on_gpu(1, "nx=64 ny=64 iterations=1").provenance {
        println!("{name}: {value}");
    }
    println!("\n{LARGE}, medians of {ROUNDS} interleaved launches");
    println!(
        "ranks method    time/s  transfers/s  Gupdates/s    GB/s  copy GB/s  of copy  over plain  without transfers"
    );
    for ranks in [1, 2] {
        let measure = |method| measure_on_gpu(ranks, &format!("{LARGE} method={method}"));
        let rounds: [_; ROUNDS] = std::array::from_fn(|_| METHODS.map(measure));
        // Only a large grid has high tiles, and enough of them for a race to show.
        for launch in rounds.as_flattened() {
            assert_eq!(exact_facts(launch), exact_facts(&rounds[0][0]));
        }
        let launches_of = |method: usize| rounds.each_ref().map(|round| &round[method]);
        // The first method is `plain`.
        let plain = launches_of(0);
        for (method, name) in METHODS.into_iter().enumerate() {
            let launches = launches_of(method);
            let median_metric = |name| median(launches, |launch| metric(launch, name));
            println!(
                "{ranks:5} {name:7} {:8.3} {:12.3} {:11.1} {:7.0} {:10.0} {:7.0}% {:10.2}x {:17.2}x",
                median_metric("time"),
                median_metric("transfer_time"),
                median_metric("rate") / 1e9,
                median_metric("gpu_bandwidth") / 1e9,
                median_metric("copy_bandwidth") / 1e9,
                100.0 * median(launches, share_of_copy),
                median(plain, |launch| metric(launch, "time")) / median_metric("time"),
                median(plain, seconds_on_gpu) / median(launches, seconds_on_gpu),
            );
        }
    }
    println!("Aims at 1 rank: `fused` at 85% of the copy, and `blocked` at 3x over `plain`\n");
}
