//! Explanations: of faults in a real MPI program, and in every view, of profiles that are printed.

mod planted;
mod printed;
