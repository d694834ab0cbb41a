//! Operands that stand in for fields of a tensor map (PTX ISA 9.4, 9.7.10.28.5.2).

use warpsmith_launch::{MapField, TensorMap};

/// As operands, or as their values in one lane.
#[derive(Clone, Debug)]
pub(crate) struct Overrides<T> {
    pub address: T,
    /// One for each axis, or none.
    pub sizes: Vec<T>,
    /// In units of 16 bytes. The low 32 bits of each stride, and then one operand with four more bits for each; or none.
    pub strides: Vec<T>,
}

impl<T: Copy> Overrides<T> {
    /// So many bytes from the address on must be there, whatever the copy takes of them.
    pub(crate) const ROOM: u64 = 128 << 10;

    pub(crate) fn operands(&self) -> impl Iterator<Item = T> {
        std::iter::once(&self.address).chain(&self.sizes).chain(&self.strides).copied()
    }

    pub(crate) fn map<U>(&self, value: impl Fn(T) -> U) -> Overrides<U> {
        let values = |operands: &[T]| operands.iter().copied().map(&value).collect();
        Overrides { address: value(self.address), sizes: values(&self.sizes), strides: values(&self.strides) }
    }
}

impl Overrides<u64> {
    /// For a copy that starts at `corner`. The error says what is undefined.
    pub(crate) fn apply(&self, map: &mut TensorMap, corner: &[i64]) -> Result<(), &'static str> {
        map.set(MapField::Address, self.address);
        if !self.sizes.is_empty() && corner.iter().any(|&at| at != 0) {
            return Err("a copy that overrides the sizes of its tensor has a coordinate that is not 0");
        }
        for (axis, &size) in (0..).zip(&self.sizes) {
            let size = u8::try_from(size).map_err(|_| "a size that overrides a tensor's has more than 8 bits")?;
            map.set(MapField::Size(axis), size.into());
        }
        let Some((&high_bits, low_bits)) = self.strides.split_last() else { return Ok(()) };
        if high_bits >> (4 * low_bits.len()) != 0 {
            return Err("a copy has the high bits of more strides than its tensor");
        }
        for (axis, &low) in (0..).zip(low_bits) {
            let high = high_bits >> (4 * axis) & 0xf;
            map.set(MapField::Stride(axis), (high << 32 | low) << 4);
        }
        Ok(())
    }
}
