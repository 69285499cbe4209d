//! The built `ranksweep`, used as people use it, with real MPI, SQLite and Slurm.
//!
//! The worker must have been built beside it. Tests under `as_root` need root.

mod alerts;
mod architecture;
mod as_root;
mod bad_input;
mod ceilings;
mod commands;
mod comparisons;
mod evidence;
mod examples;
mod failed_checks;
mod families;
mod faults;
mod frozen;
mod gate;
mod hostile_text;
mod idle_keys;
mod in_job;
mod lasting_verdicts;
mod load;
mod modules;
mod options;
mod owners;
mod placement;
mod programs;
mod promises;
mod push;
mod queue;
mod reading;
mod requirements;
mod rest;
mod rules;
mod secrets;
mod shared_points;
mod support;
mod sweep;
mod systems;
mod tables;
mod terminals;
mod tracking;
mod tracking_options;
mod transfer;
mod upgrade;
mod upkeep;
mod what_ran;
