//! Slurm's commands, and what they print.

mod backend;
mod command;
mod jobs;
mod limits;
mod nodes;
mod sbatch;
mod specialised;
mod verdicts;

pub use backend::Slurm;
pub use command::forget_outer_job;
