//! The functions that `MUFU` estimates, for arguments of at most 32 bits, to a few units in the last place of an `f64`.
//!
//! Each reduces its argument exactly and sums a power series. So the results are the same on every host, owe nothing
//! to the emulator's library, and are exact wherever the true value is a float.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2, TAU};

/// Enough for each series below to reach 2^-53 on its range.
const TERMS: u32 = 14;

/// `1 + r(1) (1 + r(2) (1 + …))`: the series in which each term is `ratio` times the one before.
fn series(ratio: impl Fn(f64) -> f64) -> f64 {
    (1..=TERMS).rev().fold(1.0, |rest, term| 1.0 + ratio(term.into()) * rest)
}

/// `e^x - 1`, where `|x|` is at most a half.
fn exp_less_one(x: f64) -> f64 {
    x * series(|n| x / (n + 1.0))
}

pub(crate) fn exp2(x: f64) -> f64 {
    // Beyond this, an `f64` is zero or infinite.
    let x = x.clamp(-1100.0, 1100.0);
    let whole = x.round();
    (1.0 + exp_less_one((x - whole) * LN_2)) * 2f64.powi(whole as i32)
}

pub(crate) fn log2(x: f64) -> f64 {
    if x == 0.0 {
        return f64::NEG_INFINITY;
    }
    if x < 0.0 || !x.is_finite() {
        return x.sqrt();
    }
    let exponent = ((x * SQRT_2).to_bits() >> 52) as i32 - 1023;
    // With `m` between 0.7 and 1.5, ln m is 2 atanh s, where s is (m - 1) / (m + 1).
    let m = x * 2f64.powi(-exponent);
    let s = (m - 1.0) / (m + 1.0);
    f64::from(exponent) + 2.0 * LOG2_E * s * series(|n| s * s * (2.0 * n - 1.0) / (2.0 * n + 1.0))
}

/// The sine of `turns`, after `quarters` more quarter turns.
fn sine(turns: f64, quarters: i32) -> f64 {
    let turns = turns % 1.0;
    let nearest = (turns * 4.0).round();
    let angle = (turns - nearest / 4.0) * TAU;
    let quadrant = (nearest as i32 + quarters).rem_euclid(4);
    let value = match quadrant % 2 {
        0 => angle * series(|n| -angle * angle / (2.0 * n * (2.0 * n + 1.0))),
        _ => series(|n| -angle * angle / (2.0 * n * (2.0 * n - 1.0))),
    };
    if quadrant < 2 { value } else { 0.0 - value }
}

pub(crate) fn sin_of_turns(turns: f64) -> f64 {
    if turns == 0.0 { turns } else { sine(turns, 0) }
}

pub(crate) fn cos_of_turns(turns: f64) -> f64 {
    sine(turns, 1)
}

pub(crate) fn tanh(x: f64) -> f64 {
    // From here on, an `f64` cannot tell the result from 1.
    let twice = 2.0 * x.abs().clamp(0.0, 20.0);
    let grown = if twice < 0.5 { exp_less_one(twice) } else { exp2(twice * LOG2_E) - 1.0 };
    (grown / (grown + 2.0)).copysign(x)
}

#[cfg(test)]
mod tests {
    use super::*;

    type Function = fn(f64) -> f64;

    #[test]
    fn they_are_the_hosts_to_far_more_bits_than_a_float_has() {
        // The host rounds the angle before it takes the sine, so near a zero only the distance is small.
        let pairs: [(Function, Function, f64); 5] = [
            (exp2, f64::exp2, 1e-300),
            (log2, f64::log2, 0.0),
            (tanh, f64::tanh, 0.0),
            (sin_of_turns, |x| (x % 1.0 * TAU).sin(), 1e-15),
            (cos_of_turns, |x| (x % 1.0 * TAU).cos(), 1e-15),
        ];
        let edges = [0.0, -0.0, 1.0, 1f32.next_up(), 1f32.next_down(), f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
        for x in (0..=u32::MAX).step_by(40_009).map(f32::from_bits).chain(edges).map(f64::from) {
            for (index, (own, host, distance)) in pairs.into_iter().enumerate() {
                let (own, host) = (own(x), host(x));
                let is_near = (own - host).abs() <= distance + 1e-14 * host.abs() && host.is_finite();
                assert!(is_near || own == host || (own.is_nan() && host.is_nan()), "{index}: {x} {own} {host}");
            }
        }
    }

    #[test]
    fn a_true_value_that_is_a_float_is_exact() {
        for power in -149..128 {
            assert_eq!((exp2(power.into()), log2(2f64.powi(power))), (2f64.powi(power), power.into()));
        }
        let quarters = [-0.25, 0.0, 0.25, 0.5, 0.75, 1.0];
        assert_eq!(quarters.map(sin_of_turns), [-1.0, 0.0, 1.0, 0.0, -1.0, 0.0]);
        assert_eq!(quarters.map(cos_of_turns), [0.0, 1.0, 0.0, -1.0, 0.0, 1.0]);
        assert!(sin_of_turns(-0.0).is_sign_negative() && tanh(-0.0).is_sign_negative());
        assert_eq!([f64::NEG_INFINITY, 100.0].map(tanh), [-1.0, 1.0]);
    }
}
