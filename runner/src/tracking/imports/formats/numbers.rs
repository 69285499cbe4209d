//! Numbers as scripts and spreadsheets write them.

use ranksweep_protocol::Value;

use crate::base::diagnostic::Diagnostic;
use crate::base::text::clip;

/// The ways in which tools write that there is no value.
const NO_VALUE: [&str; 16] = [
    "#div/0!", "#value!", "#num!", "#ref!", "", "nan", "-nan", "na", "n/a", "#n/a", "null", "none",
    "-", "--", "–", "—",
];

/// These can only stand between thousands.
const THOUSANDS_MARKS: [char; 4] = [' ', '\'', '’', '_'];

/// What stands between the whole part of a number and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    pub fn parse(word: &str) -> Result<Self, Diagnostic> {
        match word {
            "point" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err(Diagnostic::new("`decimal` must be point or comma")),
        }
    }

    fn sign(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }

    fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }

    /// Reads a number that has this mark, and any other only between thousands.
    fn read(self, cell: &str) -> Option<f64> {
        let (whole, fraction) = cell.split_once(self.sign()).unwrap_or((cell, ""));
        let is_between = |mark| mark == self.other().sign() || THOUSANDS_MARKS.contains(&mark);
        if !whole.contains(is_between) {
            return match self {
                Self::Point => cell.parse().ok(),
                Self::Comma => cell.replacen(',', ".", 1).parse().ok(),
            };
        }
        let mut groups = whole.trim_start_matches(['-', '+']).split(is_between);
        let leads = |group: &str| (1..=3).contains(&group.len()) && !group.starts_with('0');
        let is_thousand = |group: &str| group.len() == 3 && group.parse::<u16>().is_ok();
        if !groups.next().is_some_and(leads) || !groups.all(is_thousand) {
            return None;
        }
        let digits = whole.replace(is_between, "");
        format!("{digits}.{fraction}").parse().ok()
    }
}

/// What a cell comes to under each mark.
enum Reading {
    NoNumber,
    /// It has no mark.
    Whole(f64),
    /// It can be read in only one way, as 0,5 and 1,204.5 can.
    Only(DecimalMark, f64),
    /// It has this mark once, ahead of three digits, as 1.204 has.
    Ambiguous(DecimalMark),
}

impl Reading {
    fn of(cell: &str) -> Self {
        use DecimalMark::{Comma, Point};
        match (Point.read(cell), Comma.read(cell)) {
            (None, None) => Self::NoNumber,
            (Some(number), None) => Self::Only(Point, number),
            (None, Some(number)) => Self::Only(Comma, number),
            (Some(_), Some(_)) if cell.contains('.') => Self::Ambiguous(Point),
            (Some(_), Some(_)) if cell.contains(',') => Self::Ambiguous(Comma),
            (Some(number), Some(_)) => Self::Whole(number),
        }
    }
}

/// What the values of a file show of the way in which it writes numbers.
#[derive(Default)]
pub struct NumberEvidence {
    has_decimal_point: bool,
    has_decimal_comma: bool,
    has_any_point: bool,
    /// Whether a value such as 1,204.5 shows that a point or a comma stands between thousands.
    marks_thousands: bool,
}

impl NumberEvidence {
    pub fn add(&mut self, cell: &str) {
        self.has_any_point |= cell.contains('.');
        if let Reading::Only(mark, _) = Reading::of(cell) {
            self.has_decimal_point |= mark == DecimalMark::Point;
            self.has_decimal_comma |= mark == DecimalMark::Comma;
            self.marks_thousands |= cell.contains(mark.other().sign());
        }
    }

    /// Semicolons between cells and dates such as 25.03.2026 come from where decimals follow a
    /// comma, so with them a point is not taken for granted.
    pub fn style(&self, has_semicolons: bool, has_dotted_dates: bool) -> NumberStyle {
        let mark = match (self.has_decimal_point, self.has_decimal_comma) {
            (true, true) => None,
            (true, false) => Some(DecimalMark::Point),
            (false, true) => Some(DecimalMark::Comma),
            _ if has_semicolons && !self.has_any_point => Some(DecimalMark::Comma),
            _ if has_semicolons || has_dotted_dates => None,
            _ => Some(DecimalMark::Point),
        };
        NumberStyle {
            mark,
            marks_thousands: self.marks_thousands,
            is_stated: false,
        }
    }
}

/// How a file writes its numbers.
#[derive(Clone, Copy)]
pub struct NumberStyle {
    /// `None` if the file does not show it.
    mark: Option<DecimalMark>,
    /// Whether the other mark is known to stand between thousands.
    marks_thousands: bool,
    /// Whether the user has named the mark.
    is_stated: bool,
}

impl NumberStyle {
    /// As programs write numbers.
    pub const PLAIN: Self = Self {
        mark: Some(DecimalMark::Point),
        marks_thousands: false,
        is_stated: false,
    };

    pub fn stated(mark: DecimalMark) -> Self {
        Self {
            mark: Some(mark),
            marks_thousands: true,
            is_stated: true,
        }
    }

    /// Reads a value. Gives `None` for a cell that says that there is none.
    pub fn number(self, cell: &str) -> Result<Option<f64>, Diagnostic> {
        if is_no_value(cell) {
            return Ok(None);
        }
        let shown = || clip(cell, 40);
        match self.read(&cell.replace('−', "-")) {
            Ok(number) if number.is_finite() => Ok(Some(number)),
            Err(Unreadable::Ambiguous(_)) => Err(ambiguous(cell)),
            Err(Unreadable::OtherMark) => Err(Diagnostic::new(format!(
                "the value `{}` does not have the mark that --decimal names",
                shown()
            ))),
            _ => Err(
                Diagnostic::new(format!("the value `{}` is not a finite number", shown()))
                    .help("write it with no unit, or leave it empty if the run failed"),
            ),
        }
    }

    /// Reads a parameter. However a spreadsheet spells a number, it is the same value.
    pub fn parameter(self, cell: &str) -> Result<Value, Diagnostic> {
        // A comma in a parameter may well be that of a list, such as the grid 64,128.
        let may_be_list = cell.contains([',', ' ', '_']) && self.mark != Some(DecimalMark::Comma);
        match self.read(cell) {
            Ok(number) if number.is_finite() && (!may_be_list || self.marks_thousands) => {
                let number = Value::Number(number);
                Ok(number.as_i64().map_or(number, Value::Integer))
            }
            Err(Unreadable::Ambiguous(DecimalMark::Point)) => Err(ambiguous(cell)),
            _ => Ok(Value::Text(cell.into())),
        }
    }

    fn read(self, cell: &str) -> Result<f64, Unreadable> {
        match Reading::of(cell) {
            Reading::NoNumber => Err(Unreadable::NoNumber),
            Reading::Only(mark, _) if self.is_stated && self.mark != Some(mark) => {
                Err(Unreadable::OtherMark)
            }
            Reading::Whole(number) | Reading::Only(_, number) => Ok(number),
            Reading::Ambiguous(written) => self
                .mark
                .filter(|&mark| mark == written || self.marks_thousands)
                .and_then(|mark| mark.read(cell))
                .ok_or(Unreadable::Ambiguous(written)),
        }
    }
}

enum Unreadable {
    NoNumber,
    /// The mark that it has could stand before its decimals, or between its thousands.
    Ambiguous(DecimalMark),
    OtherMark,
}

pub fn is_no_value(cell: &str) -> bool {
    NO_VALUE.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

fn ambiguous(cell: &str) -> Diagnostic {
    Diagnostic::new(format!(
        "the number `{}` is ambiguous, as its mark could stand between thousands: \
         pass --decimal point or --decimal comma",
        clip(cell, 40)
    ))
}
