//! The solver on the CPU.

mod blocked;
mod fold;
mod fused;
mod halo;
mod pass;
mod plain;
mod stencil;

use blocked::{Blocked, Wavefront};
use fold::Fold;
use fused::Fused;
use halo::Halos;
use pass::{Haloed, Pass};

use super::domain::Domain;
use super::solve::Solver;
use super::{Method, Poisson2d};
use crate::simd::{Aligned, Level, Real};

pub struct Cpu<T> {
    domain: Domain,
    method: Method,
    level: Level,
    fold: Fold,
    u: Aligned<T>,
    next: Aligned<T>,
    /// With its halo rows.
    f: Aligned<T>,
    halos: Halos<T>,
    wavefront: Wavefront<T>,
}

impl<T: Real> Cpu<T> {
    /// Collective.
    pub fn new(params: &Poisson2d, domain: &Domain, level: Level) -> Self {
        let lanes = if params.method == Method::Plain {
            1
        } else {
            level.lanes::<T>()
        };
        let fold = Fold::new(domain.columns, lanes, domain.depth);
        let (pitch, rows) = (fold.pitch(), domain.rows.len());
        Self {
            domain: domain.clone(),
            method: params.method,
            level,
            u: Aligned::zeroed(rows * pitch),
            next: Aligned::zeroed(rows * pitch),
            f: source(domain, &fold, params.method),
            halos: Halos::new(params.halo, domain.comm, domain.depth * pitch),
            wavefront: Wavefront::new(&fold, domain.depth),
            fold,
        }
    }
}

/// f on the rank's rows and halos, as `method` reads it.
fn source<T: Real>(domain: &Domain, fold: &Fold, method: Method) -> Aligned<T> {
    let mut f = Aligned::zeroed(domain.with_halos().len() * fold.wide_pitch());
    let mut values = vec![T::zeroed(); domain.columns];
    let mut folded = vec![T::zeroed(); fold.pitch()];
    for (row, stored) in domain
        .with_halos()
        .zip(f.chunks_exact_mut(fold.wide_pitch()))
    {
        domain.source(row, &mut values);
        if method != Method::Plain {
            values
                .iter_mut()
                .for_each(|f| *f = *f * T::round(stencil::SOURCE_FACTOR));
        }
        fold.store(&values, &mut folded);
        fold.gather(&folded, &(0..fold.vectors()), fold.reach(), stored);
    }
    f
}

impl<T: Real> Solver<T> for Cpu<T> {
    fn fill(&mut self, row: &dyn Fn(usize, &mut [T])) {
        let mut values = vec![T::zeroed(); self.domain.columns];
        for (global, stored) in self
            .domain
            .rows
            .clone()
            .zip(self.u.chunks_exact_mut(self.fold.pitch()))
        {
            row(global, &mut values);
            self.fold.store(&values, stored);
        }
        self.exchange();
    }

    fn advance(&mut self, updates: &mut [f64]) {
        let (above, below) = self.halos.get();
        let u = Haloed {
            above,
            own: &self.u,
            below,
        };
        let (above, rest) = self.f.split_at(self.domain.depth * self.fold.wide_pitch());
        let (own, below) = rest.split_at(rest.len() - above.len());
        let f = Haloed { above, own, below };
        let pass = Pass {
            fold: &self.fold,
            u,
            f,
            next: &mut self.next,
            updates,
        };
        match self.method {
            Method::Plain => plain::sweep(pass),
            Method::Fused => self.level.dispatch(Fused(pass)),
            Method::Blocked => self.level.dispatch(Blocked(pass, &mut self.wavefront)),
        }
    }

    fn accept(&mut self) {
        match self.method {
            Method::Plain => plain::copy_back(&self.fold, &self.next, &mut self.u),
            Method::Fused | Method::Blocked => std::mem::swap(&mut self.u, &mut self.next),
        }
    }

    fn exchange(&mut self) {
        self.halos.exchange(&self.u);
    }

    fn read(&mut self, row: isize, values: &mut [T]) {
        let (above, below) = self.halos.get();
        let stored = Haloed {
            above,
            own: &self.u,
            below,
        }
        .row(row, self.fold.pitch());
        let last = values.len() - 1;
        self.fold.load(stored, &mut values[1..last]);
        [values[0], values[last]] = self.fold.neighbours(stored);
    }
}
