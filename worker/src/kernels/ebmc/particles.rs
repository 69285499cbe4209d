//! Follows particles from collision to collision.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::matrix::Matrix;
use super::params::{Ebmc, Tracking};
use crate::comm::Pending;
use crate::random::Random;

/// A leader lets its fetch progress after this many particles.
const TEST_EVERY: usize = 64;

#[derive(Debug, PartialEq)]
pub struct Tally {
    pub trips: u64,
    pub collisions: u64,
    pub absorbed_by_band: Vec<u64>,
}

impl Tally {
    fn new(bands: usize) -> Self {
        Self {
            trips: 0,
            collisions: 0,
            absorbed_by_band: vec![0; bands],
        }
    }

    /// Follows each particle from birth to absorption, with no bands, ranks or clock.
    pub fn replay(params: &Ebmc, matrix: &Matrix) -> Self {
        let mut tally = Self::new(params.bands);
        for particle in 0..params.particles {
            let mut random = Random::keyed(params.seed as u64, particle as u64);
            let mut band = 0;
            let mut trips = 1;
            tally.collisions += 1;
            while random.uniform() * params.bands as f64 >= 1.0 {
                let next = matrix.scatter(band, random.uniform());
                trips += u64::from(next < band);
                tally.collisions += 1;
                band = next;
            }
            tally.absorbed_by_band[band] += 1;
            tally.trips = tally.trips.max(trips);
        }
        tally
    }
}

/// One rank's particles. A particle is nothing but its random numbers.
pub struct Particles<'a> {
    params: &'a Ebmc,
    matrix: &'a Matrix,
    by_band: Vec<Vec<Random>>,
    tally: Tally,
}

impl<'a> Particles<'a> {
    pub fn new(params: &'a Ebmc, matrix: &'a Matrix, numbers: Range<usize>) -> Self {
        let mut by_band: Vec<Vec<Random>> = (0..params.bands).map(|_| Vec::new()).collect();
        by_band[0].extend(numbers.map(|number| Random::keyed(params.seed as u64, number as u64)));
        Self {
            params,
            matrix,
            by_band,
            tally: Tally::new(params.bands),
        }
    }

    pub fn alive(&self) -> u64 {
        self.by_band
            .iter()
            .map(|particles| particles.len() as u64)
            .sum()
    }

    pub fn into_tally(self) -> Tally {
        self.tally
    }

    /// Tracks the particles in `band` until each has left it.
    pub fn track(&mut self, band: usize, pending: Option<&Pending>) {
        let seconds_per_particle = 1.0 / self.params.tracking_rate;
        let start = Instant::now();
        let mut deadline = 0.0;
        for (index, mut particle) in std::mem::take(&mut self.by_band[band])
            .into_iter()
            .enumerate()
        {
            if let Some(pending) = pending.filter(|_| index % TEST_EVERY == 0) {
                pending.test();
            }
            if let Some(next) = self.collide_in(band, &mut particle) {
                self.by_band[next].push(particle);
                continue;
            }
            self.tally.absorbed_by_band[band] += 1;
            deadline += seconds_per_particle;
            match self.params.tracking {
                Tracking::Sleep => {
                    std::thread::sleep(Duration::from_secs_f64(seconds_per_particle))
                }
                Tracking::Busy => {
                    while start.elapsed().as_secs_f64() < deadline {
                        std::hint::spin_loop();
                    }
                }
            }
        }
    }

    /// Lets a particle collide until it leaves `band`. Returns its next band, or `None` if it is absorbed.
    fn collide_in(&mut self, band: usize, particle: &mut Random) -> Option<usize> {
        loop {
            self.tally.collisions += 1;
            if particle.uniform() * (self.params.bands as f64) < 1.0 {
                return None;
            }
            let next = self.matrix.scatter(band, particle.uniform());
            if next != band {
                return Some(next);
            }
        }
    }
}
