//! The size of a difference, in words.

use crate::base::units::{figure, percent};

/// Words a `slowdown`, which is how many times worse a point is: `31% slower`, `2.40× faster`.
pub fn change(slowdown: f64) -> String {
    if slowdown >= 2.0 {
        format!("{}× slower", figure(slowdown))
    } else if slowdown >= 1.0 {
        format!("{} slower", percent(slowdown - 1.0))
    } else if slowdown.recip() < 1.25 {
        format!("{} faster", percent(slowdown.recip() - 1.0))
    } else {
        // "99% faster" would read as a hundredth of the time.
        format!("{}× faster", figure(slowdown.recip()))
    }
}
