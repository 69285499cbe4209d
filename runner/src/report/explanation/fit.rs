//! Holds the difference between the profiles against the one that the timed launches showed.
//!
//! A profile covers all from `MPI_Init` to `MPI_Finalize`. A metric may cover less, as the time of a
//! solver does, or more, as `wall_time` does. The profiles explain a metric only as far as the two
//! differences agree.

/// The two differences agree if neither is more than this many times the other.
const AGREEMENT: f64 = 2.0;

/// Profiles that show less than this share of a difference show none of it.
const LEAST_SHARE: f64 = 0.1;

/// What the timed launches showed.
#[derive(Clone, Copy, Debug)]
pub struct Timing<'a> {
    pub metric: &'a str,
    /// How many times worse the candidate is.
    pub slowdown: f64,
    /// The baseline's median, if the metric is a time.
    pub baseline_seconds: Option<f64>,
}

impl Timing<'_> {
    /// The difference, in percentage points of the baseline's time.
    pub fn points(self) -> f64 {
        100.0 * (self.slowdown - 1.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agreement {
    /// The profiles differ by about as much as the metric.
    Close,
    /// They differ by a smaller share, as when a rate covers only a part of the run.
    Diluted,
    /// They differ by far fewer seconds than the metric does.
    Short,
    /// They differ by far more, so something that the metric does not cover has changed too.
    Excessive,
    /// They hardly differ, or the other way.
    Absent,
}

#[derive(Clone, Copy, Debug)]
pub struct Fit {
    pub agreement: Agreement,
    /// What a second of the profiles' difference is worth.
    pub points_per_second: f64,
    /// The profiles' difference, as a share of the baseline's profiled time.
    pub whole_run: f64,
}

/// `wall` is the baseline's profiled time, and `added` what the candidate adds to it.
pub fn fit(timing: Timing, wall: f64, added: f64) -> Fit {
    let change = timing.slowdown - 1.0;
    let share_shown = |basis: f64| added / basis / change;
    // Seconds can be held against seconds. A rate, or the time of one step, leaves only the shares.
    let in_seconds =
        (timing.baseline_seconds).filter(|&basis| share_shown(basis).abs() <= AGREEMENT);
    let basis = in_seconds.unwrap_or(wall);
    let shown = share_shown(basis);
    let agreement = if shown.is_nan() || shown < LEAST_SHARE {
        Agreement::Absent
    } else if shown > AGREEMENT {
        Agreement::Excessive
    } else if shown >= AGREEMENT.recip() {
        Agreement::Close
    } else if in_seconds.is_some() {
        Agreement::Short
    } else {
        Agreement::Diluted
    };
    // The parts are shrunk to the timed difference, but never stretched to hide a gap.
    let excess = match agreement {
        Agreement::Close => shown.max(1.0),
        _ => 1.0,
    };
    Fit {
        agreement,
        points_per_second: 100.0 / basis / excess,
        whole_run: added / wall,
    }
}
