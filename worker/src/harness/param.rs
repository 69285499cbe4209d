//! Declares a kernel's parameters once, for the catalog and for typed reading alike.

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use ranksweep_protocol::{ParamInfo, ParamKind, Params, Value};

/// Declares a struct of parameters. A field's doc comment is its help in the catalog.
macro_rules! params {
    (
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident {
            $($(#[doc = $help:literal])+ $field:ident: $type:ty = $param:expr,)*
        }
    ) => {
        $(#[$meta])*
        $visibility struct $name {
            $($(#[doc = $help])+ pub $field: $type,)*
        }

        impl $crate::harness::param::Parameters for $name {
            fn describe() -> Vec<ranksweep_protocol::ParamInfo> {
                use $crate::harness::param::*;
                vec![$(Param::<$type>::describe($param, stringify!($field), concat!($($help),+))),*]
            }

            fn read(values: &ranksweep_protocol::Params) -> Self {
                use $crate::harness::param::FromValue;
                Self {$(
                    $field: <$type>::from_value(&values[stringify!($field)])
                        .expect("the catalog accepted this value"),
                )*}
            }
        }
    };
}

/// Declares the values of a parameter that is one of a few words.
macro_rules! choice {
    (
        $(#[$meta:meta])*
        $visibility:vis enum $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal),+ $(,)? }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $visibility enum $name { $($(#[$doc])* $variant),+ }

        impl $crate::harness::param::Choice for $name {
            const ALL: &[Self] = &[$(Self::$variant),+];

            fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }
        }
    };
}

pub(crate) use {choice, params};

/// What [`params!`] implements.
pub trait Parameters {
    fn describe() -> Vec<ParamInfo>;
    /// Reads the parameters. `values` must hold a valid value for each.
    fn read(values: &Params) -> Self;
}

/// What [`choice!`] implements.
pub trait Choice: Copy + 'static {
    const ALL: &[Self];
    fn word(self) -> &'static str;
}

/// What a parameter of type `T` accepts, and its default.
pub struct Param<T> {
    kind: ParamKind,
    default: Value,
    read_as: PhantomData<T>,
}

impl<T> Param<T> {
    fn new(kind: ParamKind, default: Value) -> Self {
        Self {
            kind,
            default,
            read_as: PhantomData,
        }
    }

    pub fn describe(self, name: &str, help: &str) -> ParamInfo {
        ParamInfo {
            name: name.into(),
            help: help.trim().into(),
            kind: self.kind,
            default: Some(self.default),
        }
    }
}

pub fn integer(default: i64, range: RangeInclusive<i64>) -> Param<usize> {
    let (min, max) = whole_bounds(range);
    Param::new(ParamKind::Integer { min, max }, Value::Integer(default))
}

/// A number of bytes.
pub fn size(default: i64, range: RangeInclusive<i64>) -> Param<usize> {
    let (min, max) = whole_bounds(range);
    Param::new(ParamKind::Size { min, max }, Value::Integer(default))
}

pub fn number(default: f64, range: RangeInclusive<f64>) -> Param<f64> {
    let (min, max) = finite_bounds(range);
    Param::new(ParamKind::Number { min, max }, Value::Number(default))
}

/// A number of seconds.
pub fn duration(default: f64, range: RangeInclusive<f64>) -> Param<f64> {
    let (min, max) = finite_bounds(range);
    Param::new(ParamKind::Duration { min, max }, Value::Number(default))
}

fn whole_bounds(range: RangeInclusive<i64>) -> (Option<i64>, Option<i64>) {
    (Some(*range.start()), Some(*range.end()))
}

/// An infinite end of the range is no bound.
fn finite_bounds(range: RangeInclusive<f64>) -> (Option<f64>, Option<f64>) {
    let finite = |bound: f64| bound.is_finite().then_some(bound);
    (finite(*range.start()), finite(*range.end()))
}

pub fn one_of<T: Choice>(default: T) -> Param<T> {
    let values = T::ALL.iter().map(|value| value.word().into()).collect();
    Param::new(
        ParamKind::Choice { values },
        Value::Text(default.word().into()),
    )
}

pub fn flag(default: bool) -> Param<bool> {
    Param::new(ParamKind::Flag, Value::Flag(default))
}

/// A file's content; empty by default.
pub fn file() -> Param<String> {
    Param::new(ParamKind::Text { file: true }, Value::Text(String::new()))
}

pub trait FromValue: Sized {
    fn from_value(value: &Value) -> Option<Self>;
}

impl FromValue for usize {
    fn from_value(value: &Value) -> Option<Self> {
        value.as_i64()?.try_into().ok()
    }
}

impl FromValue for f64 {
    fn from_value(value: &Value) -> Option<Self> {
        value.as_f64()
    }
}

impl FromValue for bool {
    fn from_value(value: &Value) -> Option<Self> {
        Some(*value == Value::Flag(true))
    }
}

impl FromValue for String {
    fn from_value(value: &Value) -> Option<Self> {
        value.as_str().map(Into::into)
    }
}

impl<T: Choice> FromValue for T {
    fn from_value(value: &Value) -> Option<Self> {
        T::ALL
            .iter()
            .copied()
            .find(|choice| Some(choice.word()) == value.as_str())
    }
}
