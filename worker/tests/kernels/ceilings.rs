//! `stream` and `pingpong`.

use crate::support::{RANKS, launch, metric};

#[test]
fn stream_passes_on_uneven_shares_and_derives_its_rate_from_its_time() {
    for ranks in RANKS {
        let measurement = launch(ranks, "stream size=80056 iterations=3").passes();
        let bytes = metric(&measurement, "triad") * metric(&measurement, "time");
        assert!((bytes - 3.0 * 80056.0).abs() < 1e-3, "{bytes}");
    }
    launch(2, "stream size=8KiB")
        .fault("value@1")
        .fails("arrays");
    launch(2, "stream size=8KiB").fault("nan@0").fails("arrays");
}

#[test]
fn pingpong_lets_the_ranks_between_the_pair_wait() {
    assert!(
        metric(
            &launch(3, "pingpong size=70001 iterations=3").passes(),
            "bandwidth"
        ) > 0.0
    );
}
