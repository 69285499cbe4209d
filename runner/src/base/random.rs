//! Random names, for tokens and tags.

/// Draws `BYTES` bytes that cannot be guessed, and writes them in hexadecimal.
pub fn random_hex<const BYTES: usize>() -> String {
    hex::encode(rand::random::<[u8; BYTES]>())
}
