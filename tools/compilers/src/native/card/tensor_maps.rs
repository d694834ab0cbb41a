//! From a launch's tensor map, whose layout is made up, to the driver's.
#![expect(unsafe_code, reason = "the CUDA driver is a C library, loaded at run time")]

use std::array::from_fn;
use std::ffi::{c_int, c_uint};

use warpsmith_launch::{MapField, TensorMap};

use super::driver::{Driver, Halt, call};

const AXES: usize = TensorMap::AXES as usize;
const NO_L2_PROMOTION: c_uint = 0;

/// `CUtensorMap`.
#[repr(C, align(64))]
struct Encoded([u8; TensorMap::SIZE]);

/// The address in `map` is one on the card.
pub(super) fn encode(driver: &Driver, map: &TensorMap) -> Result<Vec<u8>, Halt> {
    let word = |field| map.get(field) as c_uint;
    // The driver numbers three of the floats otherwise than PTX does.
    let ty = match word(MapField::ElementType) {
        8 => 10,
        number @ (9 | 10) => number - 1,
        number => number,
    };
    let swizzle = match word(MapField::Swizzle) {
        mode @ 0..=3 => mode.saturating_add(word(MapField::SwizzleAtomicity)),
        _ => return Err(Halt::Inexpressible("a swizzle of 96 bytes")),
    };
    let (rank, address) = (word(MapField::Rank).min(AXES as c_uint - 1) + 1, map.get(MapField::Address));
    let (interleave, fill) = (word(MapField::Interleave), word(MapField::Fill));
    let sizes: [u64; AXES] = from_fn(|axis| map.get(MapField::Size(axis as u8)));
    let strides: [u64; AXES] = from_fn(|axis| map.get(MapField::Stride(axis as u8)));
    let box_sizes: [c_uint; AXES] = from_fn(|axis| word(MapField::BoxSize(axis as u8)));
    let steps: [c_uint; AXES] = from_fn(|axis| word(MapField::ElementStride(axis as u8)));
    let mut encoded = Encoded([0; TensorMap::SIZE]);
    if map.is_im2col() {
        let [lower, upper]: [[c_int; 3]; 2] = from_fn(|end| from_fn(|axis| map.corners(axis as u8 + 1)[end].into()));
        call!(driver, "cuTensorMapEncodeIm2col"(
            &mut encoded => *mut Encoded, ty => c_uint, rank => c_uint, address => u64, sizes.as_ptr() => *const u64,
            strides.as_ptr() => *const u64, lower.as_ptr() => *const c_int, upper.as_ptr() => *const c_int,
            box_sizes[0] => c_uint, box_sizes[1] => c_uint, steps.as_ptr() => *const c_uint, interleave => c_uint,
            swizzle => c_uint, NO_L2_PROMOTION => c_uint, fill => c_uint
        ))?;
    } else {
        call!(driver, "cuTensorMapEncodeTiled"(
            &mut encoded => *mut Encoded, ty => c_uint, rank => c_uint, address => u64, sizes.as_ptr() => *const u64,
            strides.as_ptr() => *const u64, box_sizes.as_ptr() => *const c_uint, steps.as_ptr() => *const c_uint,
            interleave => c_uint, swizzle => c_uint, NO_L2_PROMOTION => c_uint, fill => c_uint
        ))?;
    }
    Ok(encoded.0.into())
}
