//! `mma` and `wmma`, whose matrices are all in the registers of one warp.

use warpsmith_machine::{FragmentRole, LANES, Lanes, Mask, Stop};

use super::Step;
use super::product::Terms;
use crate::alu::low_bits;
use crate::taint::Taint;
use crate::tensor::{FragmentMove, RegisterMma, RegisterScales};

impl Step<'_, '_> {
    /// The position of the element in each slot of a `wmma` fragment of `count` elements.
    pub(super) fn opaque_positions(&self, role: FragmentRole, bits: usize, count: usize) -> Vec<usize> {
        let per_byte = (8 / bits).max(1);
        let order = self.machine.fragment_order(role, bits.div_ceil(8), count / per_byte);
        (0..count).map(|slot| order.position(slot / per_byte) * per_byte + slot % per_byte).collect()
    }

    pub(super) fn move_fragment(&mut self, transfer: &FragmentMove) -> Result<(), Stop> {
        let &FragmentMove { is_store, role, bits, lines, length, is_along_lines, start, stride, ref values } = transfer;
        let width = bits.max(8);
        let per_unit = width / bits;
        let length = length / per_unit;
        let positions = self.opaque_positions(role, width, lines * length);
        let per_lane = positions.len() / LANES;
        let per_register = (32 / width).max(1);
        let access = start.access(width as u32 / 8, self.site);
        let (bases, strides) = (self.rows.values(start.base), *self.rows.row(stride));
        let addresses_of = |index: usize| {
            Lanes::from_fn(|lane| {
                let position = positions[lane * per_lane + index % per_lane];
                let (line, along) = (position / length, position % length);
                let (major, minor) = if is_along_lines { (line, along) } else { (along, line) };
                let units = major as i64 * i64::from(strides[lane].cast_signed()) / per_unit as i64 + minor as i64;
                bases[lane].wrapping_add_signed(units * i64::from(access.size))
            })
        };
        let tags = &mut [0; 8][..width / 8];
        for (first, &reg) in (0..).step_by(per_register).zip(values) {
            let parts = (first..first + per_register).map(|index| (addresses_of(index), (index - first) * width));
            if is_store {
                let (whole, tainted) = (self.rows.values(reg), self.storing_taint(&[reg], width.max(32) as u8)?);
                for (addresses, shift) in parts {
                    self.machine.store(&access, Mask::ALL, &addresses, &Lanes(whole.map(|bits| bits >> shift)))?;
                    for lane in tainted.lanes() {
                        self.taints.get(reg, lane).map(|bits| bits >> shift).to_tags(tags);
                        self.machine.set_tags(&access, lane, addresses[lane], tags);
                    }
                }
                continue;
            }
            let mut whole = Lanes::splat(0);
            self.taints.clear(reg, Mask::ALL);
            for (addresses, shift) in parts {
                let mut part = Lanes::splat(0u64);
                let loaded = self.machine.load(&access, Mask::ALL, &addresses, &mut part)?;
                whole = Lanes::from_fn(|lane| whole[lane] | part[lane] << shift);
                for lane in (loaded.tagged | loaded.racy).lanes() {
                    self.tracker.loaded(self.machine, &access, lane, addresses[lane], loaded, tags);
                    let taint = Taint::from_tags(tags).map(|bits| bits << shift);
                    self.taints.set(reg, lane, self.taints.get(reg, lane).or(taint));
                }
            }
            self.rows.put_values(reg, whole);
        }
        Ok(())
    }

    pub(super) fn multiply_fragments(&mut self, mma: &RegisterMma) -> Result<(), Stop> {
        let &RegisterMma { shape: [rows, columns, depth], count, summation, metadata, scales, .. } = mma;
        let [d, a, b, c] = &mma.fragments;
        for part in 0..count {
            let mut left = self.fragment(a, part, [rows, if metadata.is_some() { depth / 2 } else { depth }]);
            let mut right = self.fragment(b, part, [columns, depth]);
            if let Some(scales) = scales {
                left.scales = self.scales_in_registers(scales, 0, rows)?;
                right.scales = self.scales_in_registers(scales, 1, columns)?;
            }
            let places = metadata.map(|metadata| self.sparse_places(&left, metadata)).transpose()?;
            let addend = self.fragment(c, part, [rows, columns]);
            let mut result = self.fragment_target(d, part, [rows, columns]);
            let terms =
                Terms { summation, left: &left, places: places.as_deref(), right: &right, addend: Some(&addend) };
            let taints = self.multiply(0, &mut result, &terms);
            self.put_fragment(&result, &taints);
        }
        Ok(())
    }

    /// Of the `lines` of A or B, as `which` says. Among the four lanes that hold a line, one has its factors.
    fn scales_in_registers(&self, scales: RegisterScales, which: usize, lines: usize) -> Result<Vec<f64>, Stop> {
        let RegisterScales { operands, per_line, format } = scales;
        let [factors, first_byte, choice] = operands[which];
        let lanes_per_choice = lines / 8;
        let mut all = Vec::new();
        for line in 0..lines {
            let quad = line % 8 * 4;
            let [first_byte, choice] =
                [first_byte, choice].map(|reg| (self.rows.get(reg, quad) & low_bits(16)) as usize);
            if first_byte >= 4 || !first_byte.is_multiple_of(per_line) || choice * lanes_per_choice >= 4 {
                return Err(self.undefined(quad, "a selector of scale factors is out of range"));
            }
            let bytes = self.rows.row(factors)[quad + choice * lanes_per_choice + line / 8].to_le_bytes();
            all.extend(bytes[first_byte..][..per_line].iter().map(|&byte| format.read(byte)));
        }
        Ok(all)
    }
}
