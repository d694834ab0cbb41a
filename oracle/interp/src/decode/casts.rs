//! Conversions between integers, floats and pointers, and between address spaces.

use warpsmith_ir::{CastOp, Flags, FloatKind, IntPredicate, Type, address_space};
use warpsmith_machine::Space;

use super::emit::Emitter;
use super::shape::Leaf;
use super::{Lowered, unsupported};
use crate::code::{Addressed, Item, Kind, Pure};
use crate::scalar::float::{FloatFn, FloatOp, Overflow};
use crate::scalar::format::{Format, Rounding};
use crate::scalar::int::{IntFn, IntOp};
use crate::scalar::wide::WideFn;

impl Emitter<'_> {
    pub(super) fn cast(&mut self, op: CastOp, flags: Flags, item: Item, to: Leaf) -> Lowered<Item> {
        let mut int = |op| Ok(self.int_function(IntFn { op, width: item.width, to: to.width, flags }, &[item]));
        match (op, item.kind, to.kind) {
            (CastOp::Trunc, ..) => int(IntOp::Trunc),
            (CastOp::ZExt, ..) => int(IntOp::ZExt),
            (CastOp::SExt, ..) => int(IntOp::SExt),
            // Before LLVM 3.4, `bitcast` changed address spaces too.
            (CastOp::AddrSpaceCast | CastOp::BitCast, Kind::Pointer(_), Kind::Pointer(_)) => {
                Ok(self.convert_space(item, to.kind, to.width))
            }
            (CastOp::BitCast | CastOp::AddrSpaceCast, ..) => Ok(Item { kind: to.kind, ..item }),
            (CastOp::PtrToInt | CastOp::PtrToAddr, ..) => {
                let integer = self.as_integer(item);
                Ok(self.resize(integer, to.width, false))
            }
            (CastOp::IntToPtr, ..) => Ok(self.as_pointer(item, to.kind, to.width)),
            (CastOp::FpToUi | CastOp::FpToSi, ..) => {
                self.float_to_int(item, to.width, op == CastOp::FpToSi, Overflow::Poison)
            }
            (CastOp::UiToFp | CastOp::SiToFp, ..) => {
                let float = self.int_to_float(item, op == CastOp::SiToFp, to)?;
                if !flags.contains(Flags::NNEG) {
                    return Ok(float);
                }
                let positive = self.compare(IntPredicate::Sge, item, 0);
                Ok(self.provided(positive, float))
            }
            (CastOp::FpTrunc | CastOp::FpExt, ..) => match (format_or_quad(item.kind)?, format_or_quad(to.kind)?) {
                (Some(_), Some(format)) => self.float(FloatOp::Convert(format), flags, &[item]),
                (Some(format), None) => {
                    let narrow = self.or_flushed(item, format);
                    Ok(self.wide(WideFn::Extend(format), to.kind, to.width, &[narrow]))
                }
                (None, Some(format)) => {
                    let narrow = self.wide(WideFn::Truncate(format), to.kind, to.width, &[item]);
                    Ok(self.or_flushed(narrow, format))
                }
                (None, None) => Ok(item),
            },
        }
    }

    /// A pointer as the integer that it is, and anything else as it is.
    pub(super) fn as_integer(&mut self, src: Item) -> Item {
        let Kind::Pointer(_) = src.kind else { return src };
        let dst = self.fresh(Kind::Int, src.width);
        self.addressed(Addressed::ToInteger { dst: dst.reg, src });
        dst
    }

    pub(super) fn as_pointer(&mut self, item: Item, kind: Kind, width: u32) -> Item {
        let resized = self.resize(item, width, false);
        Item { kind, ..self.each_word(resized, |dst, src| Pure::ToPointer { dst, src }) }
    }

    pub(super) fn convert_space(&mut self, src: Item, kind: Kind, width: u32) -> Item {
        if (src.kind, src.width) == (kind, width) {
            return src;
        }
        let dst = self.fresh(kind, width);
        self.addressed(Addressed::ConvertSpace { dst, src });
        dst
    }

    /// `pointer` as the result of a conversion to `ty`. A pointer to a parameter is kept as a generic one, so this is
    /// where one to any other memory becomes poison.
    pub(super) fn converted_to(&mut self, ty: Type, pointer: Item) -> Item {
        if self.cx.pointer_space(self.cx.scalar_type(ty)) != Some(address_space::PARAM) {
            return pointer;
        }
        let within = [Space::Param, Space::Local].map(|space| self.is_in_window(pointer, space));
        let is_parameter = self.int(IntOp::Or, &within);
        self.provided(is_parameter, pointer)
    }

    /// Whether the generic `pointer` is to `space`, which is not global memory.
    pub(super) fn is_in_window(&mut self, pointer: Item, space: Space) -> Item {
        let addressing = self.machine.addressing();
        let within = self.int_with(IntOp::Sub, pointer, addressing.window(space));
        self.compare(IntPredicate::Ult, within, addressing.window(Space::Local) - addressing.window(Space::Shared))
    }

    /// Rounds toward zero.
    pub(super) fn float_to_int(&mut self, item: Item, width: u32, signed: bool, overflow: Overflow) -> Lowered<Item> {
        Ok(match format_or_quad(item.kind)? {
            Some(format) if width <= 64 => {
                let function = FloatFn::new(FloatOp::ToInt { width: width as u8, signed, overflow }, format);
                self.exact_float(FloatFn { rounding: Rounding::Zero, ..function }, &[item])
            }
            from => self.wide(WideFn::ToInt { from, width, signed, overflow }, Kind::Int, width, &[item]),
        })
    }

    fn int_to_float(&mut self, item: Item, signed: bool, to: Leaf) -> Lowered<Item> {
        Ok(match format_or_quad(to.kind)? {
            Some(format) if !item.is_wide() => {
                self.exact_float(FloatFn::new(FloatOp::FromInt { width: item.width as u8, signed }, format), &[item])
            }
            format => self.wide(WideFn::FromInt { width: item.width, signed, to: format }, to.kind, to.width, &[item]),
        })
    }
}

/// `None` is `fp128`.
fn format_or_quad(kind: Kind) -> Lowered<Option<Format>> {
    match kind.format() {
        None if kind != Kind::Float(FloatKind::Fp128) => unsupported("a conversion of another target's float type"),
        format => Ok(format),
    }
}
