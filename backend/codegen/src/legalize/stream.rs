//! A value as a stream of bits, lowest first. Every `bitcast`, and every load or store that is split, goes through one.

use smallvec::SmallVec;
use warpsmith_ir::{BinaryOp, CastOp, Flags, Op, Type, Value};

use super::glue::pairs_up;
use super::lowering::{Lowering, Shape};
use super::term::Term;

/// An integer register, and how many of its low bits count.
#[derive(Clone, Copy)]
struct Piece<'l>(Term<'l>, u32);

impl<'l> Piece<'l> {
    fn whole(register: Term<'l>) -> Self {
        let (lowering, bits) = (register.lowering, register.bits());
        let is_pointer = lowering.cx().pointer_space(register.ty).is_some();
        let op = if is_pointer { CastOp::PtrToInt } else { CastOp::BitCast };
        Piece(register.emit_cast(op, Flags::empty(), lowering.int_type(bits)), bits)
    }

    /// Whether `next` is the bits that follow in the same register, as when bytes are copied in order.
    fn continues_in(self, next: Term<'l>) -> bool {
        let (source, start) = self.0.slice_of();
        self.1 + next.bits() <= self.0.bits() && next.slice_of() == (source, start + self.1)
    }
}

/// Pieces end to end, and then zeros.
pub(super) struct Stream<'l> {
    lowering: &'l Lowering<'l>,
    pieces: SmallVec<[Piece<'l>; 4]>,
    /// The next piece to read, and how many of its bits were read.
    position: (usize, u32),
}

impl<'l> Stream<'l> {
    pub(super) fn new(lowering: &'l Lowering<'l>) -> Self {
        Stream { lowering, pieces: SmallVec::new(), position: (0, 0) }
    }

    /// Appends the bits of a scalar or vector.
    pub(super) fn write(&mut self, term: Term<'l>) {
        match term.shape() {
            Shape::Register => self.pieces.push(Piece::whole(term)),
            Shape::Narrow(bits) => match self.pieces.last_mut() {
                Some(last) if last.continues_in(term) => last.1 += bits,
                _ => self.pieces.push(Piece(term.register(), bits)),
            },
            Shape::Wide(bits) => {
                let limbs = (0..).zip(term.parts());
                self.pieces.extend(limbs.map(|(index, limb)| Piece(limb, (bits - 64 * index).min(64))));
            }
            Shape::Vector(element, _) if pairs_up(element) => {
                self.pieces.extend(term.registers().into_iter().map(Piece::whole));
            }
            _ => term.parts().for_each(|lane| self.write(lane)),
        }
    }

    /// Reads a scalar or vector.
    pub(super) fn read(&mut self, ty: Type) -> Term<'l> {
        let lowering = self.lowering;
        match lowering.shape(ty) {
            Shape::Register | Shape::Narrow(_) => self.read_register(ty),
            Shape::Wide(bits) => {
                let widths = (0..bits.div_ceil(64)).map(|index| (bits - 64 * index).min(64));
                lowering.join(ty, widths.map(|width| self.read_bits(width).register().zext(Type::I64)))
            }
            Shape::Vector(element, _) if pairs_up(element) => {
                let types = lowering.register_types(ty);
                lowering.assemble(ty, &mut types.into_iter().map(|register| self.read_register(register).value()))
            }
            _ => lowering.join(ty, lowering.member_types(ty).into_iter().map(|lane| self.read(lane))),
        }
    }

    fn read_register(&mut self, ty: Type) -> Term<'l> {
        let is_pointer = self.lowering.cx().pointer_space(ty).is_some();
        let bits = self.read_bits(self.lowering.bits(ty));
        bits.emit_cast(if is_pointer { CastOp::IntToPtr } else { CastOp::BitCast }, Flags::empty(), ty)
    }

    fn read_bits(&mut self, bits: u32) -> Term<'l> {
        let ty = self.lowering.int_type(bits);
        let (mut result, mut filled) = (self.lowering.int(ty, 0), 0);
        while let Some(&Piece(register, width)) = self.pieces.get(self.position.0).filter(|_| filled < bits) {
            let (index, used) = self.position;
            let taken = (width - used).min(bits - filled);
            let slice = (register >> used).with_bits(taken, false);
            result = result | (slice.zext(ty) << filled);
            filled += taken;
            self.position = if used + taken == width { (index + 1, 0) } else { (index, used + taken) };
        }
        result
    }
}

impl<'l> Term<'l> {
    /// The register that this integer was cut from, and at which bit.
    fn slice_of(self) -> (Value, u32) {
        let shift = self.made_by(Op::Binary(BinaryOp::LShr));
        let constant =
            shift.and_then(|(source, amount)| Some((source, self.lowering.cx().as_uint(amount)?.min(64) as u32)));
        constant.unwrap_or((self.value(), 0))
    }

    pub(super) fn bitcast(self, ty: Type) -> Term<'l> {
        let lowering = self.lowering;
        let is_pointer = lowering.cx().pointer_space(self.ty).is_some();
        match (self.shape(), lowering.shape(ty)) {
            _ if self.ty == ty => self,
            (Shape::Register, Shape::Register) if !is_pointer => self.emit_cast(CastOp::BitCast, Flags::empty(), ty),
            (Shape::Register, Shape::Register) | (Shape::Wide(_), Shape::Wide(_)) => self.retyped(ty),
            _ => {
                let mut stream = Stream::new(lowering);
                stream.write(self);
                stream.read(ty)
            }
        }
    }
}
