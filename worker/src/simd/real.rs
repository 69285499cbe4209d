//! One interface over `f32` and `f64`, alone and in vectors.

use std::fmt::Debug;
use std::ops::{Add, Mul, Sub};

use bytemuck::Pod;
use pulp::Simd;

use crate::comm::Element;

pub trait Real:
    Element
    + Debug
    + PartialOrd
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
{
    type Vector<S: Simd>: Pod;

    const EPSILON: f64;

    /// The nearest value to `value`.
    fn round(value: f64) -> Self;
    fn bits(self) -> u64;
    fn magnitude(self) -> Self;

    fn splat<S: Simd>(simd: S, value: Self) -> Self::Vector<S>;
    fn abs<S: Simd>(simd: S, a: Self::Vector<S>) -> Self::Vector<S>;
    fn plus<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    /// a·b + c. Only some levels round once, so they agree only where the product is exact.
    fn times_plus<S: Simd>(simd: S, operands: [Self::Vector<S>; 3]) -> Self::Vector<S>;
    /// The larger value in each lane. Levels differ in what they make of a NaN.
    fn larger<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
}

macro_rules! real {
    ($type:ty, $vector:ident, $splat:ident, $abs:ident, $fused:ident, $($name:ident = $binary:ident),*) => {
        impl Real for $type {
            type Vector<S: Simd> = S::$vector;

            const EPSILON: f64 = <$type>::EPSILON as f64;

            #[inline(always)]
            fn round(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                self.to_bits().into()
            }

            #[inline(always)]
            fn magnitude(self) -> Self {
                self.abs()
            }

            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: Self) -> S::$vector {
                simd.$splat(value)
            }

            #[inline(always)]
            fn abs<S: Simd>(simd: S, a: S::$vector) -> S::$vector {
                simd.$abs(a)
            }

            #[inline(always)]
            fn times_plus<S: Simd>(simd: S, [a, b, c]: [S::$vector; 3]) -> S::$vector {
                simd.$fused(a, b, c)
            }

            $(
                #[inline(always)]
                fn $name<S: Simd>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                    simd.$binary(a, b)
                }
            )*
        }
    };
}

real! {
    f32, f32s, splat_f32s, abs_f32s, mul_add_e_f32s, plus = add_f32s, larger = max_f32s
}
real! {
    f64, f64s, splat_f64s, abs_f64s, mul_add_e_f64s, plus = add_f64s, larger = max_f64s
}
