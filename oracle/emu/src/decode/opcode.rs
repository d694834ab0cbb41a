//! An opcode's modifiers. Decoding takes each one that it understands, and any that is left makes the instruction
//! unmodelled, so none is ever ignored by accident.

use smallvec::SmallVec;
use warpsmith_ptx::isa::{self, DataType, Mnemonic, Modifier, Opcode, Shape};
use warpsmith_ptx::{Operand, Space};

use super::{Decoded, Refusal};
use crate::alu::{Int, Relations, Rounding, Ty};

/// One instruction that is being decoded.
pub(super) struct Inst<'a> {
    pub(super) mnemonic: Mnemonic,
    modifiers: SmallVec<[Modifier<'a>; 8]>,
    pub(super) operands: &'a [Operand],
}

impl<'a> Inst<'a> {
    pub(super) fn new(opcode: Opcode<'a>, operands: &'a [Operand]) -> Decoded<Self> {
        let mnemonic = opcode.mnemonic().ok_or(Refusal::Form)?;
        Ok(Self { mnemonic, modifiers: opcode.modifiers().collect(), operands })
    }

    /// Takes the first modifier that `known` knows.
    pub(super) fn pick<T>(&mut self, known: impl Fn(Modifier<'a>) -> Option<T>) -> Option<T> {
        let (position, value) = self.modifiers.iter().enumerate().find_map(|(i, &it)| Some((i, known(it)?)))?;
        self.modifiers.remove(position);
        Some(value)
    }

    pub(super) fn take(&mut self, wanted: Modifier<'_>) -> bool {
        self.pick(|modifier| (modifier == wanted).then_some(())).is_some()
    }

    /// Takes a modifier that the table of syntax leaves as a word.
    pub(super) fn has(&mut self, wanted: &str) -> bool {
        self.pick(|modifier| word(modifier).filter(|&word| word == wanted)).is_some()
    }

    /// Takes the first word that is a key of `table`.
    pub(super) fn choose<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        self.pick(|modifier| table.iter().find(|&&(name, _)| Some(name) == word(modifier)).map(|&(_, value)| value))
    }

    /// As [`Self::choose`], where one of them must be there.
    pub(super) fn require<T: Copy>(&mut self, table: &[(&str, T)]) -> Decoded<T> {
        self.choose(table).ok_or(Refusal::Form)
    }

    /// Takes these words, which have no bearing on what the emulator does.
    pub(super) fn ignore(&mut self, harmless: &[&str]) {
        self.modifiers.retain(|modifier| !word(*modifier).is_some_and(|word| harmless.contains(&word)));
    }

    /// Takes the first type that `known` knows.
    pub(super) fn pick_type<T>(&mut self, known: impl Fn(DataType) -> Option<T>) -> Option<T> {
        self.pick(|modifier| if let Modifier::Type(ty) = modifier { known(ty) } else { None })
    }

    /// Takes the type `wanted`, and gives how many types stand before it.
    pub(super) fn take_type_at(&mut self, wanted: DataType) -> Option<usize> {
        let mut types = self.modifiers.iter().filter(|modifier| matches!(modifier, Modifier::Type(_)));
        let position = types.position(|&modifier| modifier == Modifier::Type(wanted))?;
        self.take(Modifier::Type(wanted)).then_some(position)
    }

    /// Any type that can be moved, `.b128` among them.
    pub(super) fn data_ty(&mut self) -> Decoded<Ty> {
        self.pick_type(Ty::of).filter(|&ty| ty == Ty::PRED || ty.bits() >= 8).ok_or(Refusal::Form)
    }

    pub(super) fn ty(&mut self) -> Decoded<Ty> {
        Some(self.data_ty()?).filter(|ty| ty.bits() <= 64).ok_or(Refusal::Form)
    }

    pub(super) fn int(&mut self) -> Decoded<Int> {
        match self.ty()? {
            Ty::Int(int) => Ok(int),
            _ => Err(Refusal::Form),
        }
    }

    pub(super) fn rounding(&mut self) -> Option<Rounding> {
        self.pick(|modifier| match modifier {
            Modifier::Rounding(isa::Rounding::Rn) => Some(Rounding::Nearest),
            Modifier::Rounding(isa::Rounding::Rna) => Some(Rounding::Away),
            Modifier::Rounding(isa::Rounding::Rz) => Some(Rounding::Zero),
            Modifier::Rounding(isa::Rounding::Rm) => Some(Rounding::Down),
            Modifier::Rounding(isa::Rounding::Rp) => Some(Rounding::Up),
            _ => None,
        })
    }

    /// A rounding to a whole number.
    pub(super) fn integral_rounding(&mut self) -> Option<Rounding> {
        self.pick(|modifier| match modifier {
            Modifier::Rounding(isa::Rounding::Rni) => Some(Rounding::Nearest),
            Modifier::Rounding(isa::Rounding::Rzi) => Some(Rounding::Zero),
            Modifier::Rounding(isa::Rounding::Rmi) => Some(Rounding::Down),
            Modifier::Rounding(isa::Rounding::Rpi) => Some(Rounding::Up),
            _ => None,
        })
    }

    pub(super) fn relations(&mut self) -> Decoded<Relations> {
        let comparison = self.pick(|modifier| if let Modifier::Comparison(it) = modifier { Some(it) } else { None });
        comparison.map(Relations::of).ok_or(Refusal::Form)
    }

    pub(super) fn shape(&mut self) -> Decoded<Shape> {
        self.pick(|modifier| if let Modifier::Shape(shape) = modifier { Some(shape) } else { None })
            .ok_or(Refusal::Form)
    }

    /// Whether a shift count or a position is clamped, and does not wrap.
    pub(super) fn clamps(&mut self) -> Decoded<bool> {
        self.require(&[("clamp", true), ("wrap", false)])
    }

    /// `None` is the generic space. The shared memory of a block and that of its cluster are one space.
    pub(super) fn space(&mut self) -> Option<Space> {
        self.pick(|modifier| if let Modifier::Space(space) = modifier { Some(space.declared()) } else { None })
    }

    /// The N of `.vN`, or 1.
    pub(super) fn lanes(&mut self) -> usize {
        self.pick(|modifier| if let Modifier::Vector(lanes) = modifier { Some(lanes.into()) } else { None })
            .unwrap_or(1)
    }

    pub(super) fn exactly<const N: usize>(&self) -> Decoded<[Operand; N]> {
        self.operands.try_into().map_err(|_| Refusal::Form)
    }

    /// Takes `.sync` and `.aligned`, which must both be there.
    pub(super) fn sync_aligned(&mut self) -> Decoded<()> {
        if self.has("sync") && self.has("aligned") { Ok(()) } else { Err(Refusal::Form) }
    }

    /// Whether every modifier has been taken.
    pub(super) fn is_bare(&self) -> bool {
        self.modifiers.is_empty()
    }

    pub(super) fn finish(&self) -> Decoded<()> {
        if self.is_bare() { Ok(()) } else { Err(Refusal::Form) }
    }
}

fn word(modifier: Modifier<'_>) -> Option<&str> {
    if let Modifier::Word(word) | Modifier::Cache(word) = modifier { Some(word) } else { None }
}
