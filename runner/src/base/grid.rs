//! Lays ranks out in two dimensions.

/// The largest factor of `count` that is no larger than its square root: 3 for 12, and 1 for a prime.
pub fn near_square_factor(count: u32) -> u32 {
    let mut candidates = (2..=count.isqrt()).rev();
    candidates
        .find(|&factor| count.is_multiple_of(factor))
        .unwrap_or(1)
}
