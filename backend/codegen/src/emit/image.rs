//! An initialiser as bytes, and the addresses that the linker must fill in among them.

use warpsmith_ir::{CastOp, Const, ConstKind, Layouts, Module, Op, Place};

use crate::error::{Error, Result};
use crate::link_time::{Term, evaluate_lane};

/// The most bytes up to the last that is not zero. Each takes two to four bytes of text.
const LARGEST: u64 = 1 << 28;

/// Keeps the stack small.
const DEEPEST: u32 = 512;

/// An address among the bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Relocation {
    pub offset: usize,
    pub size: usize,
    pub term: Term,
}

/// What follows the bytes is zero. The relocations are in order, and lie within the bytes.
#[derive(Default)]
pub(super) struct Image {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

struct Writer<'a> {
    module: &'a Module,
    layouts: &'a Layouts,
    place: Place,
    image: Image,
}

impl Image {
    pub(super) fn new(module: &Module, layouts: &Layouts, constant: Const, place: Place) -> Result<Self> {
        let mut writer = Writer { module, layouts, place, image: Image::default() };
        writer.constant(constant, 0, 0)?;
        Ok(writer.image)
    }
}

impl Writer<'_> {
    fn grow(&mut self, end: u64) -> Result {
        if end > LARGEST {
            return Err(Error::unsupported(self.place, format!("an initialiser is over the limit of {LARGEST} bytes")));
        }
        self.image.bytes.resize(self.image.bytes.len().max(end as usize), 0);
        Ok(())
    }

    /// Writes `bytes` from the bit `offset` on.
    fn bits(&mut self, bytes: &[u8], offset: u64) -> Result {
        let Some(last) = bytes.iter().rposition(|&byte| byte != 0) else { return Ok(()) };
        let (start, shift) = (offset / 8, offset % 8);
        let spills = u16::from(bytes[last]) << shift > 0xff;
        self.grow(start + last as u64 + 1 + u64::from(spills))?;
        let mut carry = 0;
        for (to, &byte) in self.image.bytes[start as usize..].iter_mut().zip(bytes[..=last].iter().chain(&[0])) {
            carry = (carry >> 8) | u16::from(byte) << shift;
            *to |= carry as u8;
        }
        Ok(())
    }

    fn constant(&mut self, constant: Const, offset: u64, depth: u32) -> Result {
        let (cx, layouts) = (&self.module.cx, self.layouts);
        let data = cx.constant(constant);
        let start = |index: u64| match cx.as_vector(data.ty) {
            Some((element, _)) => offset.saturating_add(index * layouts.bits(cx, element)),
            None => offset.saturating_add(layouts.member_offset(cx, data.ty, index).saturating_mul(8)),
        };
        match &data.kind {
            _ if depth > DEEPEST => Err(Error::unsupported(self.place, "an initialiser is nested too deeply")),
            ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => Ok(()),
            ConstKind::Int(number) | ConstKind::Float(number) => self.bits(&number.to_le_bytes(), offset),
            ConstKind::WideInt(number) => self.bits(&number.to_bytes_le(), offset),
            ConstKind::Bytes(bytes) => self.bits(bytes, offset),
            ConstKind::Aggregate(members) => {
                (0..).zip(members).try_for_each(|(index, &member)| self.constant(member, start(index), depth + 1))
            }
            ConstKind::Splat(element) => {
                (0..cx.member_count(data.ty)).try_for_each(|index| self.constant(*element, start(index), depth + 1))
            }
            ConstKind::Expr { op: Op::Cast(CastOp::BitCast), operands, .. } => {
                self.constant(operands[0], offset, depth + 1)
            }
            // The rest of an integer this wide is zero.
            ConstKind::Expr { op: Op::Cast(CastOp::ZExt | CastOp::PtrToInt), operands, .. }
                if cx.int_bits(data.ty) > Some(64) =>
            {
                self.constant(operands[0], offset, depth + 1)
            }
            _ if cx.as_vector(data.ty).is_some() => {
                (0..cx.member_count(data.ty)).try_for_each(|lane| self.expression(constant, lane as usize, start(lane)))
            }
            _ => self.expression(constant, 0, offset),
        }
    }

    fn expression(&mut self, constant: Const, lane: usize, offset: u64) -> Result {
        let cx = &self.module.cx;
        let bits = self.layouts.bits(cx, cx.scalar_type(cx.constant(constant).ty));
        match evaluate_lane(self.module, self.layouts, constant, lane) {
            Some(Term { base: None, number, .. }) => {
                self.bits(&(number.cast_unsigned() & u128::MAX >> (128 - bits)).to_le_bytes(), offset)
            }
            Some(term) if offset.is_multiple_of(8) && bits.is_multiple_of(8) => {
                let size = bits.min(self.layouts.rules().pointer_bits(0).into()) / 8;
                self.grow(offset / 8 + size)?;
                self.image.relocations.push(Relocation { offset: (offset / 8) as usize, size: size as usize, term });
                Ok(())
            }
            _ => Err(Error::unsupported(
                self.place,
                "an initialiser in PTX can only hold numbers, and addresses plus numbers",
            )),
        }
    }
}
