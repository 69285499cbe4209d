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
use super::params::{Halo, Method};
use super::solver::Solver;
use crate::simd::{Aligned, Level, Real, Stores};

pub struct Cpu<T> {
    domain: Domain,
    method: Method,
    level: Level,
    fold: Fold,
    u: Aligned<T>,
    next: Aligned<T>,
    /// Stored together with its halo rows.
    f: Aligned<T>,
    halos: Halos<T>,
    wavefront: Wavefront<T>,
}

impl<T: Real> Cpu<T> {
    /// Collective.
    pub fn new(level: Level, method: Method, halo: Halo, domain: &Domain) -> Self {
        let lanes = match method {
            Method::Plain => 1,
            Method::Fused | Method::Blocked => level.lanes::<T>(),
        };
        let fold = Fold::new(domain.columns, lanes, domain.depth);
        let pitch = fold.pitch();
        let rows = domain.rows.len();
        Self {
            domain: domain.clone(),
            method,
            level,
            u: Aligned::zeroed(rows * pitch),
            next: Aligned::zeroed(rows * pitch),
            f: source(domain, &fold, method),
            halos: Halos::new(halo, domain.comm, domain.depth * pitch),
            wavefront: Wavefront::new(&fold, domain.depth),
            fold,
        }
    }
}

/// Computes f on the rank's rows and halos, in the form in which `method` reads it.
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
    fn fill(&mut self, set_row: &dyn Fn(usize, &mut [T])) {
        let mut values = vec![T::zeroed(); self.domain.columns];
        let stored_rows = self.u.chunks_exact_mut(self.fold.pitch());
        for (global_row, stored) in self.domain.rows.clone().zip(stored_rows) {
            set_row(global_row, &mut values);
            self.fold.store(&values, stored);
        }
        self.exchange();
    }

    fn chosen_stores(&self) -> Option<Stores> {
        (self.method == Method::Fused).then(|| fused::stores_for(&self.next))
    }

    fn advance(&mut self, updates: &mut [f64]) {
        let pass = Pass {
            fold: &self.fold,
            u: Haloed::between(self.halos.current(), &self.u),
            f: Haloed::split(&self.f, self.domain.depth * self.fold.wide_pitch()),
            next: &mut self.next,
            updates,
        };
        match self.method {
            Method::Plain => plain::sweep(pass),
            Method::Fused => self.level.dispatch(Fused { pass }),
            Method::Blocked => self.level.dispatch(Blocked {
                pass,
                wavefront: &mut self.wavefront,
            }),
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
        let u = Haloed::between(self.halos.current(), &self.u);
        let stored = u.row(row, self.fold.pitch());
        let last = values.len() - 1;
        self.fold.load(stored, &mut values[1..last]);
        [values[0], values[last]] = self.fold.neighbours(stored);
    }
}
