//! How likely a change is at each place: the forward-backward algorithm over a grid of levels.

use super::noise::Noise;

/// The most cells in the grid of levels, which bounds the work for each value.
const CELLS: usize = 96;

pub struct Posterior {
    /// The log of the probability of the values under this noise, over all ways to cut them.
    pub evidence: f64,
    /// For each value, the probability that a new level starts with it.
    pub starts: Vec<f64>,
    /// Each value less its likeliest level.
    pub departures: Vec<f64>,
}

/// `hazards` gives the prior probability that a new level starts with each value.
pub fn infer(values: &[f64], noise: &Noise, hazards: &[f64]) -> Posterior {
    let (levels, priors) = grid(values, noise);
    let (count, width) = (values.len(), levels.len());
    let density = noise.density();

    // For each value and level: the belief given the values so far, and the value's likelihood
    // if the level goes on or has just begun. Each row is scaled so that beliefs add up to 1.
    let mut beliefs = vec![0.0; (count + 1) * width];
    let mut stays = vec![0.0; count * width];
    let mut begins = vec![0.0; count * width];
    let mut scales = vec![0.0; count];
    let (mut evidence, mut carried) = (0.0, 0.0);
    for (t, &value) in values.iter().enumerate() {
        let (before, now) = beliefs[t * width..(t + 2) * width].split_at_mut(width);
        let (stay, begin) = (&mut stays[t * width..][..width], &mut begins[t * width..][..width]);
        let hazard = if t == 0 { 1.0 } else { hazards[t] };
        let previous = values[t.saturating_sub(1)];
        let mut total = 0.0;
        for g in 0..width {
            let departure = value - levels[g];
            let fresh = density.at(departure - carried);
            let kept = if noise.memory > 0.0 {
                density.at(departure - noise.carried(previous - levels[g]))
            } else {
                fresh
            };
            let way = if t + 5 >= count && levels[g] < previous - carried - noise.sigma {
                1.0
            } else {
                1.0
            };
            begin[g] = hazard * priors[g] * fresh * way;
            stay[g] = (1.0 - hazard) * kept;
            now[g] = before[g] * stay[g] + begin[g];
            total += now[g];
        }
        scales[t] = total.recip();
        evidence += total.ln();
        now.iter_mut().for_each(|belief| *belief *= scales[t]);
        if noise.memory > 0.0 {
            // A new level inherits the expected departure, which spares a sum over pairs of levels.
            carried = now
                .iter()
                .zip(&levels)
                .map(|(belief, level)| belief * noise.carried(value - level))
                .sum();
        }
    }

    let (mut starts, mut departures) = (vec![0.0; count], vec![0.0; count]);
    let mut ahead = vec![1.0; width];
    for t in (0..count).rev() {
        let belief = &beliefs[(t + 1) * width..][..width];
        let (stay, begin) = (&stays[t * width..][..width], &begins[t * width..][..width]);
        let (mut start, mut best, mut likeliest) = (0.0, 0.0, 0);
        for g in 0..width {
            start += begin[g] * ahead[g];
            if belief[g] * ahead[g] > best {
                (best, likeliest) = (belief[g] * ahead[g], g);
            }
        }
        starts[t] = start * scales[t];
        departures[t] = values[t] - levels[likeliest];
        for g in 0..width {
            ahead[g] = (stay[g] * ahead[g] + start) * scales[t];
        }
    }
    starts[0] = 0.0;
    Posterior { evidence, starts, departures }
}

/// The levels worth trying and the prior probability of each.
///
/// They lie only where values do, so a large step costs a small one no resolution, and closer
/// together where values are many, since those pin a level down more exactly.
fn grid(values: &[f64], noise: &Noise) -> (Vec<f64>, Vec<f64>) {
    let near = 3.0 * noise.sigma + noise.second_gap;
    let has_company = |t: usize| {
        t + 1 == values.len()
            || (values[t + 1] - values[t]).abs() < near
            || t > 0 && (values[t - 1] - values[t]).abs() < near
    };
    let mut sorted: Vec<f64> =
        (0..values.len()).filter(|&t| has_company(t)).map(|t| values[t]).collect();
    sorted.sort_unstable_by(f64::total_cmp);

    let mut cell = 0.7 * noise.sigma;
    let number = |value: f64, cell: f64| ((value - sorted[0]) / cell + 0.5) as i64;
    let cells = |cell: f64| sorted.chunk_by(move |a, b| number(*a, cell) == number(*b, cell));
    while cells(cell).count() > CELLS {
        cell *= 1.3;
    }
    let (mut levels, mut priors) = (Vec::new(), Vec::new());
    for members in cells(cell) {
        let parts = ((members.len() as f64).sqrt() / 2.5).ceil();
        let bottom = sorted[0] + (number(members[0], cell) as f64 - 0.5) * cell;
        for part in 0..parts as usize {
            levels.push(bottom + (part as f64 + 0.5) * cell / parts);
            priors.push(cell / parts / noise.reach);
        }
    }
    (levels, priors)
}
