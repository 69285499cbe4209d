//! Medians, intervals and tests.
