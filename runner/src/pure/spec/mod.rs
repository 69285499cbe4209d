//! An experiment's TOML, read into typed values that remember their place.
