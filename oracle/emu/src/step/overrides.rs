//! The operands of a tensor copy that count in place of fields of its map (ISA 9.4, 9.7.10.28.5.2).

use warpsmith_launch::{MapField, TensorMap};
use warpsmith_machine::{Access, Space, Stop};

use super::Step;
use crate::alu::low_bits;
use crate::asynchronous::Overrides;
use crate::code::Reg;
use crate::matrix::CHUNK;

/// The bytes that must be accessible from the address on.
const ACCESSIBLE: u64 = 128 * 1024;

impl Step<'_, '_> {
    /// For a copy with the coordinates `start`.
    pub(super) fn override_map(
        &self,
        map: &mut TensorMap,
        overrides: &Overrides,
        start: &[i64],
        lane: usize,
    ) -> Result<(), Stop> {
        let require = |holds: bool, otherwise| if holds { Ok(()) } else { Err(self.undefined(lane, otherwise)) };
        let number = |reg: Reg, bits: u8| u64::from(self.rows.row(reg)[lane]) & low_bits(bits.min(reg.bits()).into());
        let address = self.rows.get(overrides.address, lane);
        let access = Access::new(Space::Global, CHUNK as u32, self.site);
        self.machine.map().check_range(&access, lane, address, 1)?;
        let has_room = self.machine.map().check_range(&access, lane, address, ACCESSIBLE).is_ok();
        require(has_room, "`.override::global_address` needs 128 KiB from its address on")?;
        map.set(MapField::Address, address);
        for (axis, &size) in (0..).zip(&overrides.sizes) {
            require(start.get(usize::from(axis)) == Some(&0), "`.override::global_dim` needs coordinates of 0")?;
            require(number(size, 16) < 256, "`.override::global_dim` needs sizes of 8 bits")?;
            map.set(MapField::Size(axis), number(size, 8));
        }
        let mut upper = number(overrides.upper_strides, 16);
        for (axis, &lower) in (0..).zip(&overrides.lower_strides) {
            map.set(MapField::Stride(axis), (number(lower, 32) + ((upper % 16) << 32)) * CHUNK as u64);
            upper /= 16;
        }
        require(upper == 0, "`.override::global_dim_stride` needs zeros in the upper bits that no stride takes")
    }
}
