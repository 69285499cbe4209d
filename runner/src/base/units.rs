//! Figures in base units, written for people.
