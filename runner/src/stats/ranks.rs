//! The Mann–Whitney test.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use statrs::function::erf::{erfc, erfc_inv};

use super::{ALPHA, Z};

/// The most values on both sides for which the test is exact: without ties, whose counts must fit
/// 128 bits, and with them, whose work grows with the fourth power.
const EXACT: usize = 120;
const EXACT_WITH_TIES: usize = 60;

/// Two-sided. Neither side may be empty.
pub fn mann_whitney(a: &[f64], b: &[f64]) -> f64 {
    let (n, m) = (a.len(), b.len());
    let mut all: Vec<(f64, bool)> = a
        .iter()
        .map(|&value| (value, true))
        .chain(b.iter().map(|&value| (value, false)))
        .collect();
    all.sort_by(|x, y| x.0.total_cmp(&y.0));
    // Ranks count from zero and are doubled, which keeps those that ties share whole.
    let (mut ranks, mut rank_sum, mut tie_term) = (Vec::new(), 0, 0.0);
    for tied in all.chunk_by(|x, y| x.0 == y.0) {
        let rank = 2 * ranks.len() + tied.len() - 1;
        rank_sum += rank * tied.iter().filter(|value| value.1).count();
        ranks.extend(std::iter::repeat_n(rank, tied.len()));
        tie_term += (tied.len().pow(3) - tied.len()) as f64;
    }
    let doubled_u = rank_sum - n * (n - 1);
    let tail = if tie_term == 0.0 && n + m <= EXACT {
        let u = doubled_u / 2;
        cumulative(n, m)[u.min(n * m - u)]
    } else if n + m <= EXACT_WITH_TIES {
        tail_with_ties(&ranks, n, rank_sum)
    } else {
        let (pairs, total) = ((n * m) as f64, (n + m) as f64);
        let variance = pairs / 12.0 * (total + 1.0 - tie_term / (total * (total - 1.0)));
        let distance = ((doubled_u as f64 - pairs).abs() / 2.0 - 0.5).max(0.0);
        if variance > 0.0 {
            normal_p(distance / variance.sqrt()) / 2.0
        } else {
            0.5
        }
    };
    (2.0 * tail).min(1.0)
}

/// Two-sided.
pub fn normal_p(z: f64) -> f64 {
    erfc(z.abs() / std::f64::consts::SQRT_2)
}

/// The inverse of [`normal_p`].
pub fn normal_z(p: f64) -> f64 {
    erfc_inv(p) * std::f64::consts::SQRT_2
}

/// How many of the n·m ordered differences lie beyond each end of their 95% interval.
pub fn outside_interval(n: usize, m: usize) -> Option<usize> {
    if n + m <= EXACT {
        return cumulative(n, m)
            .partition_point(|&share| share <= ALPHA / 2.0)
            .checked_sub(1);
    }
    let pairs = (n * m) as f64;
    let count = pairs / 2.0 - 0.5 - Z * (pairs * (n + m + 1) as f64 / 12.0).sqrt();
    (count >= 0.0).then_some(count as usize)
}

/// P(U ≤ u) without ties, from the coefficients of a Gaussian binomial.
fn cumulative(n: usize, m: usize) -> Rc<[f64]> {
    type Tables = HashMap<(usize, usize), Rc<[f64]>>;
    thread_local!(static KNOWN: RefCell<Tables> = RefCell::default());
    let compute = || {
        let mut counts = vec![0i128; n * m + 1];
        counts[0] = 1;
        for k in 1..=n {
            (m + k..counts.len())
                .rev()
                .for_each(|u| counts[u] -= counts[u - m - k]);
            (k..counts.len()).for_each(|u| counts[u] += counts[u - k]);
        }
        (1..counts.len()).for_each(|u| counts[u] += counts[u - 1]);
        counts
            .iter()
            .map(|&count| count as f64 / counts[n * m] as f64)
            .collect()
    };
    KNOWN.with_borrow_mut(|known| {
        known
            .entry((n.min(m), n.max(m)))
            .or_insert_with(compute)
            .clone()
    })
}

/// The smaller tail of the sum of `n` of the ranks, over all ways to choose them.
fn tail_with_ties(ranks: &[usize], n: usize, observed: usize) -> f64 {
    let mut ways = vec![vec![0.0; ranks.iter().sum::<usize>() + 1]; n + 1];
    ways[0][0] = 1.0;
    let mut reach = 0;
    for (seen, &rank) in ranks.iter().enumerate() {
        for chosen in (0..n.min(seen + 1)).rev() {
            let (fewer, more) = ways.split_at_mut(chosen + 1);
            more[0][rank..]
                .iter_mut()
                .zip(&fewer[chosen][..=reach])
                .for_each(|(sum, ways)| *sum += ways);
        }
        reach += rank;
    }
    let sum = |ways: &[f64]| ways.iter().sum::<f64>();
    sum(&ways[n][..=observed]).min(sum(&ways[n][observed..])) / sum(&ways[n])
}
