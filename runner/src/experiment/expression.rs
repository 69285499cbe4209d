//! The arithmetic of expressions, such as those of `derive` and `exclude`.

use std::iter::Peekable;
use std::sync::LazyLock;

use ranksweep_protocol::{Value, parse_size};
use regex::Regex;

use crate::base::grid::near_square_factor;
use crate::base::limits;
use crate::base::text::suggest;

/// Binary operators, from the loosest. `^` alone groups to the right.
const LEVELS: [&[&str]; 6] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<", "<=", ">", ">="],
    &["+", "-"],
    &["*", "/", "%"],
    &["^"],
];
const COMPARISON: usize = 2;
const POWER: usize = 5;

/// The name for the bytes of all the hosts that a point runs on.
pub const MEMORY: &str = "memory";
/// The name for the bytes of one host.
pub const MEMORY_PER_HOST: &str = "memory_per_host";
/// The name for the number of the launcher's hosts that can be used now.
pub const USABLE_HOSTS: &str = "usable_hosts";

const FUNCTIONS: [&str; 12] = [
    "round",
    "floor",
    "ceil",
    "abs",
    "sqrt",
    "cbrt",
    "log2",
    "log10",
    "min",
    "max",
    "pow",
    "near_square",
];

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
          [0-9.][0-9_.]* (?:[eE][-+]?[0-9]+)? [A-Za-z]*  # A number, perhaps with a unit.
        | [\w.]+                                         # A name.
        | "[^"]*" | '[^']*'                              # Text.
        | \|\| | && | \*\* | [=!<>]=                     # An operator of two characters.
        | \S
    "#;
    Regex::new(pattern).expect("a valid pattern")
});

/// Why an expression cannot be read, or has no value.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ExpressionError {
    #[error(
        "it is longer or nested deeper than {} bytes allow",
        limits::EXPRESSION_BYTES
    )]
    TooLong,
    #[error("it is nested deeper than the limit of {}", limits::EXPRESSION_DEPTH)]
    TooDeep,
    #[error("write == to compare")]
    SingleEquals,
    #[error("`{0}` is unexpected")]
    Unexpected(String),
    #[error("it ends where a value should follow")]
    EndsEarly,
    #[error("a `)` is missing")]
    Unclosed,
    #[error("`{0}` is no number")]
    BadNumber(String),
    #[error("there is no function `{name}`; {}", suggest(name, FUNCTIONS))]
    UnknownFunction { name: String },
    #[error("`{0}` has no value here")]
    NoValue(String),
    #[error(
        "the memory of the launcher's hosts is not known: give the launcher a `memory` in the settings"
    )]
    UnknownMemory,
    #[error("`near_square` needs a whole number from 1 to {most}, not {0}", most = limits::RANKS)]
    NotACount(f64),
    #[error("it needs true or false where it has {0}")]
    NeedsFlag(Value),
    #[error("`{operator}` needs numbers, and {value} is none")]
    NeedsNumber {
        operator: &'static str,
        value: Value,
    },
    #[error("`{operator}` does not take {count} arguments")]
    ArgumentCount {
        operator: &'static str,
        count: usize,
    },
    #[error("it has a division by zero")]
    DivisionByZero,
    #[error("`{operator}` gives {result}, which is no finite number")]
    NotFinite { operator: &'static str, result: f64 },
}

type Result<T> = std::result::Result<T, ExpressionError>;

#[derive(Clone, Debug)]
pub enum Expression {
    Literal(Value),
    Name(String),
    /// An operator or a function, and its operands.
    Call(&'static str, Vec<Expression>),
}

impl Expression {
    pub fn parse(text: &str) -> Result<Self> {
        if text.len() > limits::EXPRESSION_BYTES {
            return Err(ExpressionError::TooLong);
        }
        let mut parser = Parser::new(text);
        let expression = parser.binary(0, 0)?;
        match parser.tokens.next() {
            None => Ok(expression),
            Some("=") => Err(ExpressionError::SingleEquals),
            Some(token) => Err(ExpressionError::Unexpected(token.into())),
        }
    }

    /// Counts its values and operators.
    pub fn size(&self) -> usize {
        match self {
            Self::Call(_, operands) => 1 + operands.iter().map(Self::size).sum::<usize>(),
            _ => 1,
        }
    }

    /// The names that it needs values for.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Literal(_) => Vec::new(),
            Self::Name(name) => vec![name],
            Self::Call(_, operands) => operands.iter().flat_map(Self::names).collect(),
        }
    }

    pub fn evaluate(&self, lookup: &dyn Fn(&str) -> Option<Value>) -> Result<Value> {
        let (operator, operands) = match self {
            Self::Literal(value) => return Ok(value.clone()),
            Self::Name(name) => {
                return lookup(name).ok_or_else(|| match name.as_str() {
                    MEMORY | MEMORY_PER_HOST => ExpressionError::UnknownMemory,
                    _ => ExpressionError::NoValue(name.clone()),
                });
            }
            Self::Call(operator, operands) => (*operator, operands),
        };
        let truth = |index: usize| operands[index].truth(lookup);
        Ok(match operator {
            "!" => Value::Flag(!truth(0)?),
            "&&" => Value::Flag(truth(0)? && truth(1)?),
            "||" => Value::Flag(truth(0)? || truth(1)?),
            _ => {
                let values = operands.iter().map(|operand| operand.evaluate(lookup));
                apply(operator, &values.collect::<Result<Vec<_>>>()?)?
            }
        })
    }

    /// Evaluates a condition.
    pub fn truth(&self, lookup: &dyn Fn(&str) -> Option<Value>) -> Result<bool> {
        match self.evaluate(lookup)? {
            Value::Flag(flag) => Ok(flag),
            other => Err(ExpressionError::NeedsFlag(other)),
        }
    }
}

/// Applies an operator or a function that needs all of its operands.
fn apply(operator: &'static str, values: &[Value]) -> Result<Value> {
    match (operator, values) {
        ("==" | "!=", [Value::Text(a), Value::Text(b)]) => {
            return Ok(Value::Flag(a.eq_ignore_ascii_case(b) == (operator == "==")));
        }
        ("==" | "!=", [Value::Flag(a), Value::Flag(b)]) => {
            return Ok(Value::Flag((a == b) == (operator == "==")));
        }
        _ => {}
    }
    let number = |value: &Value| {
        let size = || parse_size(value.as_str()?).map(|bytes| bytes as f64);
        value
            .as_f64()
            .or_else(size)
            .ok_or_else(|| ExpressionError::NeedsNumber {
                operator,
                value: value.clone(),
            })
    };
    let numbers: Vec<f64> = values.iter().map(number).collect::<Result<_>>()?;
    let flag = |flag| Ok(Value::Flag(flag));
    let result = match (operator, &numbers[..]) {
        ("==", [a, b]) => return flag(a == b),
        ("!=", [a, b]) => return flag(a != b),
        ("<", [a, b]) => return flag(a < b),
        ("<=", [a, b]) => return flag(a <= b),
        (">", [a, b]) => return flag(a > b),
        (">=", [a, b]) => return flag(a >= b),
        ("/" | "%", [_, 0.0]) => return Err(ExpressionError::DivisionByZero),
        ("+", [a, b]) => a + b,
        ("-", [a, b]) => a - b,
        ("-", [a]) => -a,
        ("*", [a, b]) => a * b,
        ("/", [a, b]) => a / b,
        ("%", [a, b]) => a.rem_euclid(*b),
        ("^" | "pow", [a, b]) => a.powf(*b),
        ("round", [a]) => a.round(),
        ("floor", [a]) => a.floor(),
        ("ceil", [a]) => a.ceil(),
        ("abs", [a]) => a.abs(),
        ("sqrt", [a]) => a.sqrt(),
        ("cbrt", [a]) => a.cbrt(),
        ("log2", [a]) => a.log2(),
        ("log10", [a]) => a.log10(),
        ("near_square", [a]) => near_square(*a)?,
        ("min", [a, rest @ ..]) => rest.iter().copied().fold(*a, f64::min),
        ("max", [a, rest @ ..]) => rest.iter().copied().fold(*a, f64::max),
        _ => {
            let count = numbers.len();
            return Err(ExpressionError::ArgumentCount { operator, count });
        }
    };
    if result.is_finite() {
        Ok(Value::Number(result))
    } else {
        Err(ExpressionError::NotFinite { operator, result })
    }
}

fn near_square(count: f64) -> Result<f64> {
    if count.fract() != 0.0 || !(1.0..=limits::RANKS.into()).contains(&count) {
        return Err(ExpressionError::NotACount(count));
    }
    Ok(near_square_factor(count as u32).into())
}

/// Its methods take the `depth` at which they stand in the expression, which is limited.
struct Parser<'a> {
    tokens: Peekable<std::vec::IntoIter<&'a str>>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        let tokens = TOKEN.find_iter(text).map(|token| match token.as_str() {
            "**" => "^",
            "and" => "&&",
            "or" => "||",
            "not" => "!",
            other => other,
        });
        Self {
            tokens: tokens.collect::<Vec<_>>().into_iter().peekable(),
        }
    }

    /// Takes the next token if it is `token`, and says whether it was.
    fn take(&mut self, token: &str) -> bool {
        self.tokens.next_if(|next| *next == token).is_some()
    }

    /// Takes the next token if it is an operator at `loosest` or tighter, and gives its level too.
    fn take_operator(&mut self, loosest: usize) -> Option<(&'static str, usize)> {
        for (level, operators) in LEVELS.iter().enumerate().skip(loosest) {
            if let Some(operator) = operators.iter().find(|operator| self.take(operator)) {
                return Some((operator, level));
            }
        }
        None
    }

    /// Reads an expression whose operators are at the level `loosest` or tighter.
    fn binary(&mut self, loosest: usize, mut depth: usize) -> Result<Expression> {
        let mut left = self.operand(depth)?;
        while let Some((operator, level)) = self.take_operator(loosest) {
            depth += 1;
            let right = self.binary((level + 1).min(POWER), depth)?;
            left = Expression::Call(operator, vec![left, right]);
        }
        Ok(left)
    }

    fn operand(&mut self, depth: usize) -> Result<Expression> {
        if depth > limits::EXPRESSION_DEPTH {
            return Err(ExpressionError::TooDeep);
        }
        let token = self.tokens.next().ok_or(ExpressionError::EndsEarly)?;
        let starts_name = |c: char| c.is_alphabetic() || c == '_';
        let starts_number = |c: char| c.is_ascii_digit() || c == '.';
        Ok(match token {
            "(" => {
                let inner = self.binary(0, depth + 1)?;
                self.close()?;
                inner
            }
            "-" => Expression::Call("-", vec![self.binary(POWER, depth + 1)?]),
            "!" => Expression::Call("!", vec![self.binary(COMPARISON, depth + 1)?]),
            "true" | "false" => Expression::Literal(Value::Flag(token == "true")),
            _ if token.starts_with(['"', '\'']) && token.len() > 1 => {
                Expression::Literal(Value::Text(token[1..token.len() - 1].into()))
            }
            _ if token.starts_with(starts_number) => Expression::Literal(parse_number(token)?),
            _ if !token.starts_with(starts_name) => {
                return Err(ExpressionError::Unexpected(token.into()));
            }
            _ if self.take("(") => self.call(token, depth + 1)?,
            _ => Expression::Name(token.into()),
        })
    }

    /// Reads a function's arguments, after the opening bracket.
    fn call(&mut self, name: &str, depth: usize) -> Result<Expression> {
        let Some(function) = FUNCTIONS.into_iter().find(|function| *function == name) else {
            return Err(ExpressionError::UnknownFunction { name: name.into() });
        };
        let mut arguments = vec![self.binary(0, depth)?];
        while self.take(",") {
            arguments.push(self.binary(0, depth)?);
        }
        self.close()?;
        Ok(Expression::Call(function, arguments))
    }

    fn close(&mut self) -> Result<()> {
        if self.take(")") {
            Ok(())
        } else {
            Err(ExpressionError::Unclosed)
        }
    }
}

/// Reads a number, or a size such as `1MiB`.
fn parse_number(token: &str) -> Result<Value> {
    let plain_number: Option<f64> = token.replace('_', "").parse().ok();
    match plain_number.or_else(|| parse_size(token).map(|bytes| bytes as f64)) {
        Some(number) if number.is_finite() => Ok(Value::Number(number)),
        _ => Err(ExpressionError::BadNumber(token.into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &str) -> Result<String> {
        let lookup = |name: &str| (name == "ranks").then_some(Value::Integer(4));
        Ok(Expression::parse(text)?.evaluate(&lookup)?.to_string())
    }

    #[test]
    fn operators_bind_as_in_mathematics() {
        for (text, expected) in [
            ("1 + 2 * 3 - 4 / 8", "6.5"),
            ("10 - 3 - 2", "5"),
            ("2 ^ 3 ** 2", "512"),
            ("-2 ^ 2 + 2 ^ -1", "-3.5"),
            ("round(1024 * sqrt(ranks / 2))", "1448"),
            ("near_square(12) + 10 * near_square(7)", "13"),
            ("max(1KiB, 1e3, 1_001) % 1000", "24"),
            ("ranks == 1 && 1 / 0 > 2 or not ranks < 3", "true"),
            ("'Ring' == \"ring\" && '1MiB' > 1MB", "true"),
        ] {
            assert_eq!(value(text).as_deref(), Ok(expected), "{text}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        let deep = |open: &str| format!("{}1{}", open.repeat(65), ")".repeat(65));
        for (text, cause) in [
            ("1 / (ranks - 4)", "division by zero"),
            ("sqrt(-1)", "no finite number"),
            ("near_square(2.5)", "whole number"),
            ("ranks = 1", "=="),
            ("rond(1)", "did you mean `round`"),
            ("(1", "missing"),
            ("1 && true", "true or false"),
            (&deep("("), "nested deeper"),
            (&deep("-abs("), "nested deeper"),
            (&["1"; 999].join("+"), "nested deeper"),
        ] {
            assert!(
                value(text).unwrap_err().to_string().contains(cause),
                "{text}: {:?}",
                value(text)
            );
        }
    }
}
