//! Tries each launcher, and says what will fail or make timings noisy.

mod launchers;
mod survey;
mod trial;
