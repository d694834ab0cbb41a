//! Plain loads and stores.

use smallvec::{SmallVec, smallvec};
use warpsmith_ir::address_space::{CONSTANT, CONSTANT_NOT_GENERIC, GLOBAL, LOCAL, PARAM};
use warpsmith_ir::{Attachments, Flags, Inst, InstData, Type};
use warpsmith_ptx::{Needs, Operand};

use super::address::Address;
use super::{Selector, type_name};
use crate::error::Result;
use crate::leaves::{class_of_width, scalar_width};

/// `v2`, `v4` or `v8`; empty for one element.
pub(super) fn vector_name(len: usize) -> &'static str {
    match len {
        2 => "v2",
        4 => "v4",
        8 => "v8",
        _ => "",
    }
}

impl Selector<'_> {
    /// `{a, b}`, or the only element.
    pub(super) fn group(&mut self, elements: &[Operand]) -> Operand {
        if let &[only] = elements { only } else { Operand::Vector(self.out.list(elements)) }
    }

    /// The elements of an access to `ty`, and the bits of each.
    fn access_shape(&mut self, data: &InstData, ty: Type) -> Result<(usize, u32)> {
        let (element, len) = match scalar_width(self.cx, self.layouts, ty) {
            Some(_) => (ty, 1),
            None => self.cx.as_vector(ty).ok_or_else(|| self.not_legal(data))?,
        };
        match (len, self.bits(element)) {
            (4, 64) | (8, 32) => self.require(Needs::new(100, 88), "an access of 32 bytes")?,
            (1 | 2 | 4, 8 | 16 | 32 | 64) => {}
            _ => return Err(self.not_legal(data)),
        }
        Ok((len as usize, self.bits(element)))
    }

    /// Only memory that other threads can write has `.volatile`.
    fn volatility(data: &InstData, address: Address) -> &'static str {
        let is_private = matches!(address.space, LOCAL | PARAM | CONSTANT | CONSTANT_NOT_GENERIC);
        if data.flags.contains(Flags::VOLATILE) && !is_private { "volatile" } else { "" }
    }

    pub(super) fn load(&mut self, inst: Inst, data: &InstData) -> Result {
        let (len, bits) = self.access_shape(data, data.ty)?;
        let address = self.access(data.operands[0])?;
        let volatility = Self::volatility(data, address);
        let is_invariant = data.attachments != Attachments::EMPTY
            && (address.space, volatility) == (GLOBAL, "")
            && self.target.offers(Needs::new(32, 31))
            && self.cx.attachment(data.attachments, "invariant.load").is_some();
        let letter = match bits {
            _ if self.insts[inst].loads_signed => 's',
            8 | 16 => 'u',
            _ => 'b',
        };
        let results: SmallVec<[Operand; 4]> = self.results(inst).into_iter().map(Operand::from).collect();
        let (results, cache) = (self.group(&results), if is_invariant { "nc" } else { "" });
        let opcode = ["ld", volatility, address.suffix(), cache, vector_name(len), type_name(letter, bits)];
        self.emit(&opcode, &[results, address.operand()]);
        Ok(())
    }

    pub(super) fn store(&mut self, data: &InstData) -> Result {
        let (len, bits) = self.access_shape(data, self.type_of(data.operands[0]))?;
        let address = self.access(data.operands[1])?;
        if matches!(address.space, CONSTANT | CONSTANT_NOT_GENERIC | PARAM) {
            // PTX has no such store, and the IR is only wrong if it runs.
            self.emit(&["trap"], &[]);
            return Ok(());
        }
        let values: SmallVec<[Operand; 4]> = if len == 1 {
            let source = self.source(self.before_truncation(data.operands[0]));
            smallvec![self.untyped(source, bits)]
        } else {
            // ptxas wants the elements of a vector in registers of one width.
            let sources = self.sources(data.operands[0]);
            sources.into_iter().map(|source| self.in_register(source, class_of_width(bits)).into()).collect()
        };
        let opcode = ["st", Self::volatility(data, address), address.suffix(), vector_name(len), type_name('b', bits)];
        self.emit_store(&opcode, address.operand(), &values, bits);
        Ok(())
    }
}
