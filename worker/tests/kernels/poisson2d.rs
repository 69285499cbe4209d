use ranksweep_protocol::Measurement;

use crate::support::{assess, is_open_mpi, launch, metric};

pub const METHODS: [&str; 3] = ["plain", "fused", "blocked"];

/// A point, then its `iterations`, `last_update`, `sum` and `min`.
pub const REFERENCES: [(&str, [f64; 4]); 5] = [
    (
        "nx=64 ny=64 iterations=100",
        [
            100.0,
            0.12466973762202471,
            -7792.948278615792,
            -17.275272714473157,
        ],
    ),
    (
        "nx=257 ny=131 iterations=200",
        [
            200.0,
            0.19462147974863342,
            -130687.97415867963,
            -43.935908159716135,
        ],
    ),
    (
        "nx=1024 ny=1024 iterations=100",
        [
            100.0,
            0.24905282217957136,
            -2054822.404963495,
            -24.952343503564588,
        ],
    ),
    (
        "nx=64 ny=64 tolerance=0.03",
        [
            768.0,
            0.029979464850157456,
            -59849.84277976917,
            -53.952780489211975,
        ],
    ),
    (
        "nx=257 ny=131 iterations=2000 tolerance=0.1",
        [
            1138.0,
            0.09996908683103811,
            -743614.572962887,
            -171.6563003769408,
        ],
    ),
];

#[track_caller]
pub fn assert_reference(measurement: &Measurement, expected: [f64; 4]) {
    for (name, expected) in ["iterations", "last_update", "sum", "min"]
        .into_iter()
        .zip(expected)
    {
        let value = measurement.facts[name].as_f64().unwrap();
        assert!(
            (value / expected - 1.0).abs() < 1e-10,
            "{name} is {value}, not {expected}"
        );
    }
}

/// The facts that must be equal to the bit.
pub fn exact_facts(measurement: &Measurement) -> Vec<serde_json::Value> {
    ["checksum", "iterations", "last_update", "updates", "min"]
        .map(|name| measurement.facts[name].clone())
        .into()
}

#[test]
fn the_reference_values_hold_for_every_method_and_rank_count() {
    for (index, (point, expected)) in REFERENCES.into_iter().enumerate() {
        let mut first = None;
        // MPICH takes milliseconds per iteration once ranks share a core.
        for ranks in 1..=if is_open_mpi() || index == 0 { 3 } else { 2 } {
            for method in METHODS {
                let measurement =
                    launch(ranks, &format!("poisson2d {point} method={method}")).passes();
                assert_reference(&measurement, expected);
                assert_eq!(
                    first.get_or_insert_with(|| exact_facts(&measurement)),
                    &exact_facts(&measurement),
                    "{point} {method} {ranks}"
                );
            }
        }
    }
}

#[test]
fn every_simd_level_halo_and_depth_gives_the_same_bits() {
    let mut levels = vec!["emulated512", "portable"];
    #[cfg(target_arch = "x86_64")]
    for (name, present) in [
        ("avx2", is_x86_feature_detected!("avx2")),
        ("avx512", is_x86_feature_detected!("avx512dq")),
    ] {
        levels.extend(present.then_some(name));
    }
    for shape in ["nx=2311 ny=23 precision=f32", "nx=1103 ny=41", "nx=3 ny=7"] {
        let point = format!("poisson2d {shape} iterations=19");
        let plain = exact_facts(&launch(1, &format!("{point} method=plain")).passes());
        for (level, depth) in levels.iter().zip([3, 64, 16, 7]) {
            for (ranks, options) in [
                (2, "halo=sendrecv".into()),
                (2, format!("method=blocked depth={depth}")),
            ] {
                let measurement = launch(ranks, &format!("{point} {options}"))
                    .env("RANKSWEEP_SIMD", level)
                    .passes();
                assert_eq!(measurement.provenance["simd"], *level);
                assert_eq!(
                    exact_facts(&measurement),
                    plain,
                    "{point} {options} {level}"
                );
            }
        }
        assert_eq!(
            exact_facts(&launch(5, &format!("{point} method=blocked halo=sendrecv")).passes()),
            plain
        );
    }
}

#[test]
fn what_is_chosen_at_run_time_is_recorded() {
    let provenance = |ranks, point: &str| {
        let measurement = launch(ranks, &format!("poisson2d iterations=2 {point}")).passes();
        measurement.provenance
    };
    // The grid has 16 MiB: enough for streaming stores on one rank, and too little on two.
    assert_eq!(provenance(1, "nx=2050 ny=1026")["stores"], "streaming");
    assert_eq!(provenance(2, "nx=2050 ny=1026")["stores"], "ordinary");
    // Two ranks have 7 rows each, fewer than the default depth.
    let blocked = "nx=16 ny=16 method=blocked";
    assert_eq!(provenance(1, blocked)["iterations_per_pass"], "10");
    assert_eq!(provenance(2, blocked)["iterations_per_pass"], "7");
}

#[test]
fn serial_adds_speedup_and_compares_every_point() {
    let point = "poisson2d nx=67 ny=31 iterations=9 serial=true";
    let measurement = launch(3, point).passes();
    assert!(
        (metric(&measurement, "speedup") / metric(&measurement, "efficiency") - 3.0).abs() < 1e-12
    );
    launch(2, point).fault("value@1").fails("serial");
}

#[test]
fn each_check_can_fail() {
    let point = "poisson2d nx=64 ny=64 iterations=20";
    let measurement = launch(2, point).fault("value@1").fails("sum");
    assert!(
        measurement
            .checks
            .iter()
            .filter(|check| check.name.starts_with("mode"))
            .all(|check| !check.passed)
    );
    launch(2, point).fault("nan@0").fails("sum");
    launch(2, point).fault("drop@1").fails("halos");
}

#[test]
fn impossible_points_are_refused_and_memory_falls_with_the_ranks() {
    assert_eq!(assess(&[3], "poisson2d ny=4").unwrap_err().param, "ny");
    assert!(
        assess(&[2], "poisson2d nx=9000000 ny=9000000")
            .unwrap_err()
            .message
            .contains("memory")
    );
    let memory = |hosts| {
        assess(hosts, "poisson2d method=blocked")
            .unwrap()
            .memory_per_host as f64
    };
    assert!(memory(&[2]) < 3.2 * 8.0 * 4096.0 * 4096.0 && memory(&[2, 2]) < 0.55 * memory(&[2]));
}
