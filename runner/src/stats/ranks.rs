//! The Mann–Whitney test.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use statrs::function::erf::{erfc, erfc_inv};

use super::constants::{ALPHA, Z};

/// The most values in all for which the test is exact. Its counts must fit 128 bits.
const EXACT: usize = 120;

/// The same where values are tied. The work then grows with the fourth power of their number.
const EXACT_WITH_TIES: usize = 60;

/// The ranks of the values of two sides, taken together.
///
/// Ranks count from zero and are doubled, so that the mean rank that ties share is a whole number.
struct Ranking {
    /// Of all values, in ascending order.
    ranks: Vec<usize>,
    /// The sum of the first side's ranks.
    first_sum: usize,
    /// The sum of t³ − t over each group of t equal values.
    tie_term: usize,
}

impl Ranking {
    fn new(first: &[f64], second: &[f64]) -> Self {
        struct Sample {
            value: f64,
            is_first: bool,
        }
        let mut samples = Vec::with_capacity(first.len() + second.len());
        for (side, is_first) in [(first, true), (second, false)] {
            samples.extend(side.iter().map(|&value| Sample { value, is_first }));
        }
        samples.sort_by(|a, b| a.value.total_cmp(&b.value));

        let mut ranking = Self {
            ranks: Vec::with_capacity(samples.len()),
            first_sum: 0,
            tie_term: 0,
        };
        for tied in samples.chunk_by(|a, b| a.value == b.value) {
            let rank = 2 * ranking.ranks.len() + tied.len() - 1;
            ranking.ranks.extend(std::iter::repeat_n(rank, tied.len()));
            ranking.first_sum += rank * tied.iter().filter(|sample| sample.is_first).count();
            ranking.tie_term += tied.len().pow(3) - tied.len();
        }
        ranking
    }
}

/// Gives the two-sided p that both sides come from one distribution. Neither may be empty.
pub fn mann_whitney(first: &[f64], second: &[f64]) -> f64 {
    let n = first.len();
    let m = second.len();
    let ranking = Ranking::new(first, second);
    let doubled_u = ranking.first_sum - n * (n - 1);
    let tail = if ranking.tie_term == 0 && n + m <= EXACT {
        let u = doubled_u / 2;
        distribution_of_u(n, m)[u.min(n * m - u)]
    } else if n + m <= EXACT_WITH_TIES {
        tail_with_ties(&ranking, n)
    } else {
        approximate_tail(doubled_u as f64 / 2.0, n, m, ranking.tie_term)
    };
    (2.0 * tail).min(1.0)
}

/// Gives the chance that a standard normal draw lies further from zero than `z`, on either side.
pub fn normal_p(z: f64) -> f64 {
    erfc(z.abs() / std::f64::consts::SQRT_2)
}

/// The inverse of [`normal_p`].
pub fn normal_z(p: f64) -> f64 {
    erfc_inv(p) * std::f64::consts::SQRT_2
}

/// Counts how many of the n·m ordered differences lie beyond each end of their 95% interval.
///
/// `None` if the sides are too small for an interval.
pub fn outside_interval(n: usize, m: usize) -> Option<usize> {
    if n + m <= EXACT {
        return distribution_of_u(n, m)
            .partition_point(|&share| share <= ALPHA / 2.0)
            .checked_sub(1);
    }
    let pairs = (n * m) as f64;
    let count = pairs / 2.0 - 0.5 - Z * (pairs * (n + m + 1) as f64 / 12.0).sqrt();
    (count >= 0.0).then_some(count as usize)
}

/// Gives P(U ≤ u) for each u, without ties. The points of a report mostly share one such table.
fn distribution_of_u(n: usize, m: usize) -> Rc<[f64]> {
    type TablesBySizes = HashMap<(usize, usize), Rc<[f64]>>;
    thread_local!(static TABLES: RefCell<TablesBySizes> = RefCell::default());
    TABLES.with_borrow_mut(|tables| {
        let table = tables.entry((n.min(m), n.max(m)));
        table.or_insert_with(|| tabulate_u(n, m)).clone()
    })
}

/// The ways to reach each U are the coefficients of a Gaussian binomial, which is the product of
/// (1 − q^(m+k)) / (1 − q^k) for k from 1 to n.
fn tabulate_u(n: usize, m: usize) -> Rc<[f64]> {
    let mut ways = vec![0i128; n * m + 1];
    ways[0] = 1;
    for k in 1..=n {
        for u in (m + k..ways.len()).rev() {
            ways[u] -= ways[u - m - k];
        }
        for u in k..ways.len() {
            ways[u] += ways[u - k];
        }
    }
    for u in 1..ways.len() {
        ways[u] += ways[u - 1];
    }
    let total = ways[n * m] as f64;
    ways.iter().map(|&up_to_u| up_to_u as f64 / total).collect()
}

/// Gives the smaller tail of the first side's rank sum, over all ways to choose its `n` ranks.
fn tail_with_ties(ranking: &Ranking, n: usize) -> f64 {
    // `ways[count][sum]` counts the choices of `count` of the ranks so far that add up to `sum`.
    let mut ways = vec![vec![0.0; ranking.ranks.iter().sum::<usize>() + 1]; n + 1];
    ways[0][0] = 1.0;
    let mut largest_sum = 0;
    for (index, &rank) in ranking.ranks.iter().enumerate() {
        for count in (0..n.min(index + 1)).rev() {
            let (fewer, more) = ways.split_at_mut(count + 1);
            let without_rank = &fewer[count][..=largest_sum];
            for (with_rank, without_rank) in more[0][rank..].iter_mut().zip(without_rank) {
                *with_rank += without_rank;
            }
        }
        largest_sum += rank;
    }
    let at_most: f64 = ways[n][..=ranking.first_sum].iter().sum();
    let at_least: f64 = ways[n][ranking.first_sum..].iter().sum();
    let total: f64 = ways[n].iter().sum();
    at_most.min(at_least) / total
}

/// Gives the smaller tail of U by the normal distribution, corrected for ties and for continuity.
fn approximate_tail(u: f64, n: usize, m: usize, tie_term: usize) -> f64 {
    let pairs = (n * m) as f64;
    let total = (n + m) as f64;
    let variance = pairs / 12.0 * (total + 1.0 - tie_term as f64 / (total * (total - 1.0)));
    if variance <= 0.0 {
        return 0.5;
    }
    let distance = ((u - pairs / 2.0).abs() - 0.5).max(0.0);
    normal_p(distance / variance.sqrt()) / 2.0
}
