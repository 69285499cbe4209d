//! The arithmetic of `derive` and `exclude`.

use std::sync::LazyLock;

use ranksweep_protocol::{Value, parse_size};
use regex::Regex;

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
const POWER: usize = 5;
const FUNCTIONS: [&str; 11] = [
    "round", "floor", "ceil", "abs", "sqrt", "cbrt", "log2", "log10", "min", "max", "pow",
];

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"[0-9.][0-9_.]*(?:[eE][-+]?[0-9]+)?[A-Za-z]*|[\w.]+|"[^"]*"|'[^']*'|\|\||&&|\*\*|[=!<>]=|\S"#).expect("a valid pattern")
});

type Result<T> = std::result::Result<T, String>;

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
            return Err(format!(
                "it is longer or nested deeper than {} bytes allow",
                limits::EXPRESSION_BYTES
            ));
        }
        let spelled = |token| match token {
            "**" => "^",
            "and" => "&&",
            "or" => "||",
            "not" => "!",
            other => other,
        };
        let mut tokens: Vec<&str> = TOKEN
            .find_iter(text)
            .map(|token| spelled(token.as_str()))
            .collect();
        tokens.reverse();
        let mut parser = Parser(tokens);
        let expression = parser.binary(0, 0)?;
        match parser.0.pop() {
            None => Ok(expression),
            Some("=") => Err("write == to compare".into()),
            Some(token) => Err(format!("`{token}` is unexpected")),
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Call(_, operands) => 1 + operands.iter().map(Self::size).sum::<usize>(),
            _ => 1,
        }
    }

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
                return lookup(name).ok_or_else(|| format!("`{name}` has no value here"));
            }
            Self::Call(operator, operands) => (*operator, operands),
        };
        let truth = |at: usize| operands[at].truth(lookup);
        Ok(match operator {
            "!" => Value::Flag(!truth(0)?),
            "&&" => Value::Flag(truth(0)? && truth(1)?),
            "||" => Value::Flag(truth(0)? || truth(1)?),
            _ => apply(
                operator,
                &operands
                    .iter()
                    .map(|operand| operand.evaluate(lookup))
                    .collect::<Result<Vec<_>>>()?,
            )?,
        })
    }

    pub fn truth(&self, lookup: &dyn Fn(&str) -> Option<Value>) -> Result<bool> {
        match self.evaluate(lookup)? {
            Value::Flag(flag) => Ok(flag),
            other => Err(format!("it needs true or false where it has {other}")),
        }
    }
}

fn apply(operator: &str, values: &[Value]) -> Result<Value> {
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
            .ok_or_else(|| format!("`{operator}` needs numbers, and {value} is none"))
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
        ("/" | "%", [_, 0.0]) => return Err("it has a division by zero".into()),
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
        ("min", [a, rest @ ..]) => rest.iter().copied().fold(*a, f64::min),
        ("max", [a, rest @ ..]) => rest.iter().copied().fold(*a, f64::max),
        _ => {
            return Err(format!(
                "`{operator}` does not take {} arguments",
                numbers.len()
            ));
        }
    };
    if result.is_finite() {
        Ok(Value::Number(result))
    } else {
        Err(format!(
            "`{operator}` gives {result}, which is no finite number"
        ))
    }
}

/// The tokens that are left, the next one last.
struct Parser<'a>(Vec<&'a str>);

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.0.pop_if(|next| *next == token).is_some()
    }

    /// An expression whose operators are at `level` or tighter.
    fn binary(&mut self, level: usize, mut depth: usize) -> Result<Expression> {
        let mut left = self.operand(depth)?;
        loop {
            let operators = LEVELS
                .iter()
                .enumerate()
                .skip(level)
                .flat_map(|(at, all)| all.iter().map(move |operator| (at, *operator)));
            let Some((at, operator)) = operators
                .into_iter()
                .find(|(_, operator)| self.0.last() == Some(operator))
            else {
                return Ok(left);
            };
            self.0.pop();
            depth += 1;
            left = Expression::Call(
                operator,
                vec![left, self.binary((at + 1).min(POWER), depth)?],
            );
        }
    }

    fn operand(&mut self, depth: usize) -> Result<Expression> {
        if depth > limits::EXPRESSION_DEPTH {
            return Err(format!(
                "it is nested deeper than the limit of {}",
                limits::EXPRESSION_DEPTH
            ));
        }
        let token = self.0.pop().ok_or("it ends where a value should follow")?;
        let literal = |value| Ok(Expression::Literal(value));
        match token.chars().next().unwrap_or_default() {
            '(' => {
                let inner = self.binary(0, depth + 1)?;
                self.close().map(|()| inner)
            }
            '-' => Ok(Expression::Call("-", vec![self.binary(POWER, depth + 1)?])),
            '!' if token == "!" => Ok(Expression::Call("!", vec![self.binary(2, depth + 1)?])),
            '"' | '\'' if token.len() > 1 => literal(Value::Text(token[1..token.len() - 1].into())),
            '0'..='9' | '.' => {
                let number = token
                    .replace('_', "")
                    .parse()
                    .ok()
                    .or_else(|| parse_size(token).map(|bytes| bytes as f64));
                literal(Value::Number(
                    number
                        .filter(|n: &f64| n.is_finite())
                        .ok_or_else(|| format!("`{token}` is no number"))?,
                ))
            }
            _ if ["true", "false"].contains(&token) => literal(Value::Flag(token == "true")),
            first if !first.is_alphabetic() && first != '_' => {
                Err(format!("`{token}` is unexpected"))
            }
            _ if self.eat("(") => self.call(token, depth + 1),
            _ => Ok(Expression::Name(token.into())),
        }
    }

    fn call(&mut self, name: &str, depth: usize) -> Result<Expression> {
        let unknown = || {
            format!(
                "there is no function `{name}`; {}",
                suggest(name, FUNCTIONS)
            )
        };
        let function = FUNCTIONS
            .into_iter()
            .find(|function| *function == name)
            .ok_or_else(unknown)?;
        let mut arguments = vec![self.binary(0, depth)?];
        while self.eat(",") {
            arguments.push(self.binary(0, depth)?);
        }
        self.close().map(|()| Expression::Call(function, arguments))
    }

    fn close(&mut self) -> Result<()> {
        if self.eat(")") {
            Ok(())
        } else {
            Err("a `)` is missing".into())
        }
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
            ("ranks = 1", "=="),
            ("rond(1)", "did you mean `round`"),
            ("(1", "missing"),
            ("1 && true", "true or false"),
            (&deep("("), "nested deeper"),
            (&deep("-abs("), "nested deeper"),
            (&["1"; 999].join("+"), "nested deeper"),
        ] {
            assert!(
                value(text).unwrap_err().contains(cause),
                "{text}: {:?}",
                value(text)
            );
        }
    }
}
