//! Takes a metric's samples, and boils them down to a reading.

use std::time::Instant;

use ranksweep_protocol::{Reading, Spread};

/// Cuts a stretch of time into consecutive pieces, with one look at the clock for each.
pub struct Laps(Instant);

impl Laps {
    #[inline]
    pub fn start() -> Self {
        Self(Instant::now())
    }

    /// The seconds since the last lap ended.
    #[inline]
    pub fn lap(&mut self) -> f64 {
        let start = std::mem::replace(&mut self.0, Instant::now());
        (self.0 - start).as_secs_f64()
    }
}

/// The most samples that a reading keeps. More would bloat the database and show nothing new.
const MAX_SAMPLES: usize = 1000;

/// Makes a reading from the value of each iteration, and from each rank's median.
///
/// The reading has no value if there is no sample, or if any is not finite.
pub fn summarise(name: &str, samples: &[f64], by_rank: &[f64]) -> Reading {
    let name = name.into();
    if samples.is_empty() || !samples.iter().chain(by_rank).all(|value| value.is_finite()) {
        return Reading {
            name,
            ..Reading::default()
        };
    }
    let kept = samples.len().min(MAX_SAMPLES);
    Reading {
        name,
        value: Some(median(samples)),
        mean: Some(mean(samples)),
        samples: (0..kept)
            .map(|index| samples[index * samples.len() / kept])
            .collect(),
        spread: spread(by_rank),
    }
}

pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let count = sorted.len();
    if count == 0 {
        f64::NAN
    } else {
        sorted[(count - 1) / 2].midpoint(sorted[count / 2])
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn spread(by_rank: &[f64]) -> Option<Spread> {
    let ranked = || by_rank.iter().copied().zip(0..);
    let (min, min_rank) = ranked().min_by(|a, b| a.0.total_cmp(&b.0))?;
    let (max, max_rank) = ranked().max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(Spread {
        min,
        mean: mean(by_rank),
        max,
        min_rank,
        max_rank,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_come_from_all_samples_though_few_are_kept() {
        let mut samples: Vec<f64> = (0..4000).map(f64::from).collect();
        samples[3999] += 4000.0;
        let reading = summarise("time", &samples, &[2.0, 1.0, 6.0]);
        assert_eq!((reading.value, reading.mean), (Some(1999.5), Some(2000.5)));
        assert!(
            reading
                .samples
                .iter()
                .copied()
                .eq((0..1000).map(|k| f64::from(4 * k)))
        );
        let spread = Spread {
            min: 1.0,
            mean: 3.0,
            max: 6.0,
            min_rank: 1,
            max_rank: 2,
        };
        assert_eq!(reading.spread, Some(spread));
    }

    #[test]
    fn a_nan_or_no_sample_is_no_number() {
        assert_eq!(summarise("time", &[1.0, f64::NAN, 2.0], &[1.0]).value, None);
        assert_eq!(summarise("time", &[1.0], &[1.0, f64::NAN]).value, None);
        assert_eq!(summarise("time", &[], &[]).value, None);
    }
}
