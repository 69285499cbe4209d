//! The command line and HTTP: translation only.
