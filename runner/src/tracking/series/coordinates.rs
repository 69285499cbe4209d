//! Where a series lies among the others: its kernel, and its value on each axis.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use ranksweep_protocol::parse_size;
use regex::Regex;

/// What starts a value in a label. Imported kernels and values may hold spaces themselves.
static AXIS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r" ([^\s=]+)=").expect("a valid pattern"));

/// The parts of a series' label, such as `Poisson nodes=8`. The label is all that a series keeps
/// of its point in a readable form: its parameters are stored as digests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Coordinates {
    pub kernel: String,
    /// The value on each axis that is not at its default.
    pub axes: BTreeMap<String, String>,
}

impl Coordinates {
    pub fn of(label: &str) -> Self {
        let mut texts = AXIS.split(label).map(String::from);
        let kernel = texts.next().unwrap_or_default();
        let names = AXIS.captures_iter(label).map(|axis| axis[1].to_owned());
        Self {
            kernel,
            axes: names.zip(texts).collect(),
        }
    }

    /// Orders by kernel, and then by the values on the axes.
    pub fn compare(&self, other: &Self) -> Ordering {
        let by_axes = self.axes.iter().zip(&other.axes).fold(
            Ordering::Equal,
            |order, ((name, value), (other_name, other_value))| {
                order
                    .then_with(|| name.cmp(other_name))
                    .then_with(|| compare_values(value, other_value))
            },
        );
        self.kernel
            .cmp(&other.kernel)
            .then(by_axes)
            .then(self.axes.len().cmp(&other.axes.len()))
    }
}

/// Reads a value on an axis as a number, which may be written as a size.
pub fn amount(value: &str) -> Option<f64> {
    let number = value.parse().ok().filter(|number: &f64| number.is_finite());
    number.or_else(|| parse_size(value).map(|bytes| bytes as f64))
}

/// Orders the values on an axis: numbers by their amount, and after them text.
pub fn compare_values(left: &str, right: &str) -> Ordering {
    let place = |value| amount(value).unwrap_or(f64::INFINITY);
    place(left)
        .total_cmp(&place(right))
        .then_with(|| left.cmp(right))
}
