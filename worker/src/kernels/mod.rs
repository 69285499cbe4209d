//! The registry: a kernel is one module and one line here.

mod collective;
mod ebmc;
mod p2p;
mod pingpong;
mod poisson2d;
mod reduce;
mod rma;
mod stream;

use crate::harness::Entry;

pub fn all() -> Vec<Entry> {
    vec![
        // In the order that help and forms show them.
        Entry::of::<poisson2d::Poisson2d>(),
        Entry::of::<p2p::P2p>(),
        Entry::of::<ebmc::Ebmc>(),
        Entry::of::<reduce::Reduce>(),
        Entry::of::<rma::Rma>(),
        Entry::of::<stream::Stream>(),
        Entry::of::<pingpong::PingPong>(),
        Entry::of::<collective::Collective>(),
    ]
}
