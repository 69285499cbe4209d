//! Tests of the built worker under a real `mpirun`, with a module for each kernel.

mod commands;
mod support;
