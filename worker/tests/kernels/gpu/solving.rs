//! The worker's GPU code and CUDA source, against the reference values and the CPU's bits.

use std::fs;

use ranksweep_protocol::Measurement;

use super::stand_in::{self, on_stand_in};
use crate::poisson2d::{METHODS, REFERENCES, assert_reference, exact_facts};
use crate::support::{launch, metric};

const HALOS: [&str; 3] = ["put", "nvshmem", "sendrecv"];

pub fn on_cpu(point: &str) -> Vec<serde_json::Value> {
    exact_facts(&launch(1, &format!("poisson2d {point}")).passes())
}

#[test]
fn the_reference_values_hold_for_every_method() {
    for (index, (point, expected)) in REFERENCES.into_iter().enumerate() {
        let cpu_facts = on_cpu(point);
        for (turn, method) in (index..).zip(METHODS) {
            let ranks = 1 + turn % 3;
            let halo = HALOS[(turn + index) % 3];
            let options = format!("{point} method={method} halo={halo}");
            let measurement = on_stand_in(ranks, &options).passes();
            assert_reference(&measurement, expected);
            assert_eq!(exact_facts(&measurement), cpu_facts, "{options} on {ranks}");
        }
    }
}

/// The tolerance stops it within a block, so that `blocked` replays one.
#[test]
fn every_method_halo_and_rank_count_gives_the_bits_of_the_cpu() {
    let point = "nx=71 ny=60 tolerance=0.21";
    let cpu_facts = on_cpu(point);
    assert_ne!(cpu_facts[1].as_u64().unwrap() % 8, 0);
    for method in METHODS {
        for halo in HALOS {
            for ranks in 1..=3 {
                let options = format!("{point} method={method} halo={halo}");
                assert_eq!(
                    exact_facts(&on_stand_in(ranks, &options).passes()),
                    cpu_facts,
                    "{options} on {ranks}"
                );
            }
        }
    }
}

#[test]
fn awkward_shapes_give_the_bits_of_the_cpu_in_both_precisions() {
    check_awkward_shapes(|ranks, point| on_stand_in(ranks, point).passes());
}

/// Tries rows that end within a vector, several strips, one column, and ranks that are all edge.
pub fn check_awkward_shapes(measure: impl Fn(usize, &str) -> Measurement) {
    let shapes = [
        (1, "nx=1031 ny=77"),
        (2, "nx=1028 ny=21"),
        (3, "nx=3 ny=5"),
        (2, "nx=9 ny=9"),
    ];
    for precision in ["f64", "f32"] {
        for (ranks, shape) in shapes {
            let point = format!("{shape} iterations=19 precision={precision}");
            let cpu_facts = on_cpu(&point);
            for method in METHODS {
                let measurement = measure(ranks, &format!("{point} method={method}"));
                assert_eq!(exact_facts(&measurement), cpu_facts, "{point} {method}");
            }
        }
    }
}

#[test]
fn nvrtc_compiles_every_kernel_with_no_fused_multiply_add_and_no_spill() {
    for precision in ["f64", "f32"] {
        for method in METHODS {
            on_stand_in(
                1,
                &format!("nx=9 ny=19 iterations=1 method={method} precision={precision}"),
            )
            .passes();
        }
    }
    let folders = fs::read_dir(stand_in::programs())
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let finished: Vec<_> = folders
        .filter(|folder| folder.join("kernel.so").exists())
        .collect();
    assert!(finished.len() >= 6);
    for folder in finished {
        let [ptx, log] = ["ptx", "log"].map(|name| fs::read_to_string(folder.join(name)).unwrap());
        // Without a rounding mode, the assembler would be free to fuse them later.
        assert!(
            ptx.contains("mul.rn.f") && ptx.contains("sub.rn.f"),
            "{folder:?}"
        );
        for fusible in ["fma.", "mad.rn", "mul.f", "add.f", "sub.f", ".ftz"] {
            assert!(!ptx.contains(fusible), "{folder:?} has {fusible}");
        }
        assert!(
            log.contains(" 0 bytes stack frame, 0 bytes spill stores"),
            "{log}"
        );
        assert!(!log.contains("warning"), "{log}");
    }
}

#[test]
fn a_result_names_its_gpus_and_has_their_metrics() {
    let point = "nx=67 ny=51 iterations=9 serial=true halo=nvshmem";
    let measurement = on_stand_in(3, point).passes();
    let names = format!("{}, CPU stand-in 1 (not a GPU)", stand_in::NAME);
    assert_eq!(measurement.provenance["gpu"], names);
    assert_eq!(measurement.provenance["ranks_per_gpu"], "1, 2");
    assert!(measurement.provenance["gpu_driver"].ends_with("CUDA 13.0"));
    assert_eq!(
        [
            &measurement.provenance["nvrtc"],
            &measurement.provenance["nvshmem"]
        ],
        ["13.0", "3.4.5"]
    );
    assert!(
        (metric(&measurement, "speedup") / metric(&measurement, "efficiency") - 3.0).abs() < 1e-12
    );
    assert!(metric(&measurement, "transfer_time") < metric(&measurement, "time"));
    let least = 3.0 * 8.0 * metric(&measurement, "rate");
    assert!(
        metric(&measurement, "gpu_bandwidth") > least
            && metric(&measurement, "copy_bandwidth") > 0.0
    );
    // Reports would set it against the memory of the CPU.
    assert!(
        measurement
            .readings
            .iter()
            .all(|reading| reading.name != "bandwidth")
    );
}

#[test]
fn each_check_can_fail() {
    let point = "nx=64 ny=64 iterations=20";
    on_stand_in(2, point).fault("nan@0").fails("sum");
    on_stand_in(2, point)
        .arg("serial=true")
        .fault("value@1")
        .fails("serial");
    on_stand_in(2, point).fault("drop@1").fails("halos");
}

#[test]
fn sendrecv_crosses_two_hosts() {
    let point = "nx=71 ny=60 iterations=19 method=blocked halo=sendrecv";
    let measurement = on_stand_in(4, point).on_two_hosts().passes();
    assert_eq!(
        (
            measurement.hosts.len(),
            measurement.provenance["ranks_per_gpu"].as_str()
        ),
        (2, "1")
    );
    assert_eq!(exact_facts(&measurement), on_cpu(point));
}
