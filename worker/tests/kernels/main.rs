//! Tests of the built worker under a real `mpirun`, with a module for each kernel.

mod ceilings;
mod collective;
mod commands;
mod docs;
mod ebmc;
mod gpu;
mod hosts;
mod p2p;
mod poisson2d;
mod profile;
mod reduce;
mod rma;
mod support;
