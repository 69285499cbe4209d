//! A figure, ready to be drawn. Its values are in the units that its axes name.

/// Okabe and Ito's colours, which most colour-blind readers can tell apart, without their yellow.
const CURVE_COLOURS: [Colour; 7] = [
    [0, 114, 178],
    [230, 159, 0],
    [0, 158, 115],
    [204, 121, 167],
    [86, 180, 233],
    [213, 94, 0],
    [0, 0, 0],
];
const SYMBOLS: [Symbol; 4] = [
    Symbol::Circle,
    Symbol::Square,
    Symbol::Triangle,
    Symbol::Diamond,
];

/// So many curves each have a pair of colour and symbol of their own.
pub const MOST_CURVES: usize = CURVE_COLOURS.len() * SYMBOLS.len();

pub const IDEAL_COLOUR: Colour = [110, 110, 110];
pub const LIMIT_COLOUR: Colour = [140, 90, 0];
pub const FAILURE_COLOUR: Colour = [200, 30, 30];

/// What the legend calls the marks that are not curves.
pub const IDEAL_NAME: &str = "ideal";
pub const MISS_NAME: &str = "missed its requirement";
pub const FAILURE_NAME: &str = "failed: no value";

/// Red, green and blue.
pub type Colour = [u8; 3];

/// An x and a y.
pub type Position = (f64, f64);

pub struct Figure {
    pub title: String,
    /// What all its points share, and where and when they were measured.
    pub subtitle: String,
    /// What its marks mean.
    pub caption: String,
    /// What its maker should know of the choices that were made for them. It is not drawn.
    pub advice: Vec<String>,
    pub(super) x_axis: Axis,
    pub(super) y_axis: Axis,
    pub(super) kind: Kind,
    pub(super) curves: Vec<Curve>,
    /// What perfect scaling would give.
    pub(super) ideals: Vec<Vec<Position>>,
    pub(super) limits: Vec<Limit>,
    /// What the legend calls the limits.
    pub(super) limits_name: String,
    /// The marks that missed a requirement.
    pub(super) misses: Vec<Position>,
    /// The x of each failed point. It has no y.
    pub(super) failures: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Lines,
    /// Separate values on a logarithmic axis, where a bar's length would mean nothing.
    Dots,
    Bars {
        width: f64,
    },
}

#[derive(Clone)]
pub struct Axis {
    pub title: String,
    pub is_log: bool,
    pub start: f64,
    pub end: f64,
    pub ticks: Vec<Tick>,
}

impl Axis {
    /// How far along the axis a value lies, from 0 to 1.
    pub fn share_of(&self, value: f64) -> f64 {
        let place = |value: f64| if self.is_log { value.ln() } else { value };
        (place(value) - place(self.start)) / (place(self.end) - place(self.start))
    }

    /// The value that lies this share of the axis beyond `value`.
    pub fn shifted(&self, value: f64, share: f64) -> f64 {
        if self.is_log {
            value * (self.end / self.start).powf(share)
        } else {
            value + (self.end - self.start) * share
        }
    }

    /// Whether the labels of its ticks would run into each other if they lay side by side.
    pub fn is_crowded(&self) -> bool {
        const CHARS_ACROSS: usize = 70;
        (self.longest_label() + 1) * self.ticks.len() > CHARS_ACROSS
    }

    /// In characters.
    pub fn longest_label(&self) -> usize {
        let lengths = self.ticks.iter().map(|tick| tick.label.chars().count());
        lengths.max().unwrap_or(0)
    }
}

#[derive(Clone)]
pub struct Tick {
    pub value: f64,
    pub label: String,
}

pub struct Curve {
    /// Empty if it is the only one.
    pub name: String,
    pub colour: Colour,
    pub symbol: Symbol,
    /// From left to right. A point without a value ends a stretch, so that no line passes over it.
    pub stretches: Vec<Vec<Mark>>,
}

impl Curve {
    pub fn new(index: usize, name: String, stretches: Vec<Vec<Mark>>) -> Self {
        Self {
            name,
            colour: CURVE_COLOURS[index % CURVE_COLOURS.len()],
            symbol: SYMBOLS[index % SYMBOLS.len()],
            stretches,
        }
    }

    pub fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.stretches.iter().flatten()
    }
}

#[derive(Clone, Copy)]
pub enum Symbol {
    Circle,
    Square,
    Triangle,
    Diamond,
}

#[derive(Clone, Copy)]
pub struct Mark {
    pub x: f64,
    pub y: f64,
    /// The low and the high end of its 95% interval.
    pub interval: Option<(f64, f64)>,
    /// Whether its point is noisy, oversubscribed or dropped.
    pub needs_caution: bool,
}

/// A required limit, over the marks that it holds for.
pub struct Limit {
    pub from: f64,
    pub to: f64,
    pub y: f64,
}
