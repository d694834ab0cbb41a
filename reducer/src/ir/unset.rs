//! Wrong results that are only bits which the PTX never set.
//!
//! The smallest such case copies those bits to a buffer, where the IR has zeros. That makes a poor report. A card often
//! has zeros there too, so the case passes on it. And to one who runs only the PTX, a copy of unset bytes is padding.

use warpsmith_diff::Mismatch;
use warpsmith_ir::{Align, BinaryOp, Builder, CastOp, Flags, InstData, Op, Type, TypeKind, Value};
use warpsmith_launch::{self as launch, Arg, Buffer, BufferKey};

use super::{Candidate, CompilerFault, Draft, edit};
use crate::{Error, Reduced};

/// An argument of more bytes than this keeps its contents.
const LARGEST_VARIED: u64 = 4096;

/// How plainly a wrong element shows, the weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Symptom {
    HiddenByZeros,
    Unset,
    Definite,
}

impl Symptom {
    pub(super) fn of(wrong: &Mismatch) -> Self {
        match &wrong.unset {
            Some(unset) if unset.is_hidden_by_zeros => Self::HiddenByZeros,
            Some(_) => Self::Unset,
            None => Self::Definite,
        }
    }
}

fn is_copy(wrong: &Mismatch) -> bool {
    wrong.unset.as_ref().is_some_and(|unset| unset.is_copy)
}

impl CompilerFault {
    /// Where a reduction has ended in a case whose only symptom is unset bits, makes it one that is wrong though those
    /// hold zeros, and that computes with them. Each change is kept only if the case still has this fault.
    pub fn strengthen(&self, reduced: &mut Reduced) -> Result<(), Error> {
        let Some(mut best) = reduced.best.reread().filter(|_| reduced.is_minimal) else { return Ok(()) };
        let Some(mut wrong) = self.wrong_element(&best)?.filter(|it| it.unset.is_some()) else { return Ok(()) };
        if Symptom::of(&wrong) == Symptom::HiddenByZeros {
            let is_better = |other: &Mismatch| Symptom::of(other) > Symptom::HiddenByZeros;
            (best, wrong) = self.first_that(is_better, with_varied_inputs(&best.draft))?.unwrap_or((best, wrong));
        }
        if is_copy(&wrong) {
            let drafts = [add_before_store, add_at_end].map(|change| change(best.draft.clone(), &wrong));
            let is_better = |other: &Mismatch| !is_copy(other) && Symptom::of(other) >= Symptom::of(&wrong);
            best = self.first_that(is_better, drafts.into_iter().flatten().collect())?.map_or(best, |found| found.0);
        }
        reduced.best = best;
        Ok(())
    }

    fn first_that(
        &self,
        is_better: impl Fn(&Mismatch) -> bool,
        drafts: Vec<Draft>,
    ) -> Result<Option<(Candidate, Mismatch)>, Error> {
        let valid = drafts.into_iter().filter(|draft| warpsmith_ir::verify(&draft.module).is_ok());
        for candidate in valid.filter_map(|draft| Candidate::from(draft).reread()) {
            if let Some(wrong) = self.wrong_element(&candidate)?.filter(&is_better) {
                return Ok(Some((candidate, wrong)));
            }
        }
        Ok(None)
    }
}

/// With bytes that a card is unlikely to have by chance: in one argument at a time, and then in all.
fn with_varied_inputs(draft: &Draft) -> Vec<Draft> {
    let bytes = |size: u64| (0..size).map(|at| 0x11 * (1 + at % 11) as u8).collect::<Vec<_>>();
    let vary = |arg: &mut Arg| match arg {
        Arg::Value(value) => {
            *value = launch::Value::from_bytes(value.ty, &bytes((value.elements.len() * value.ty.size()) as u64));
        }
        Arg::Buffer(buffer) if buffer.size() <= LARGEST_VARIED => {
            *buffer = Buffer::from_bytes(buffer.ty, &bytes(buffer.size()));
        }
        _ => {}
    };
    let count = draft.launch.as_ref().map_or(0, |launch| launch.args.len());
    let varied = |positions: std::ops::Range<usize>| {
        let mut draft = draft.clone();
        draft.launch.iter_mut().flat_map(|launch| &mut launch.args[positions.clone()]).for_each(vary);
        draft
    };
    (0..count).map(|position| position..position + 1).chain(std::iter::once(0..count)).map(varied).collect()
}

/// Adds 1 to the bits that the wrong store stores.
fn add_before_store(mut draft: Draft, wrong: &Mismatch) -> Option<Draft> {
    let line = wrong.reference_store?.line;
    let is_it = |_: &_, data: &InstData| matches!(data.op, Op::Store { .. }) && data.place.line == line;
    let (function, store) = edit::sites(&draft, is_it).pop()?;
    let (cx, body) = draft.body(function)?;
    let (block, position) = edit::position_of(body, store)?;
    let value = body[store].operands[0];
    let ty = body.type_of(cx, value);
    let integer = match *cx.kind(cx.scalar_type(ty)) {
        TypeKind::Int(bits) => cx.int_type(bits),
        TypeKind::Float(kind) => cx.int_type(kind.bits()),
        _ => return None,
    };
    let integers = cx.with_element(ty, integer);
    let rest = body[block].insts.split_off(position);
    let mut builder = Builder::new(cx, body, block);
    let bits = builder.cast(CastOp::BitCast, value, integers);
    body[store].operands[0] = builder.binary_int(BinaryOp::Add, bits, 1);
    body[block].insts.extend(rest);
    Some(draft)
}

/// Adds 1 to the wrong element wherever the kernel returns, for one that a copy or the store of an aggregate wrote.
fn add_at_end(mut draft: Draft, wrong: &Mismatch) -> Option<Draft> {
    let kernel = draft.kernel()?;
    let base = match &wrong.key {
        BufferKey::Arg(position) => Value::Param(u32::try_from(*position).ok()?),
        BufferKey::Global(name) => draft.module.address_of(draft.module.find_global(name)?).into(),
        BufferKey::Memory(_) => return None,
    };
    let (cx, body) = draft.body(kernel)?;
    cx.pointer_space(body.type_of(cx, base))?;
    let ty = cx.int_type(8 * wrong.ty.size() as u32);
    let align = Align::new(wrong.ty.size() as u64)?;
    for block in body.order.clone() {
        let Some(ret) = body.terminator(block).filter(|&last| body[last].op == Op::Ret) else { continue };
        body[block].insts.pop();
        let mut builder = Builder::new(cx, body, block);
        let offset = builder.int(Type::I32, (wrong.index * wrong.ty.size()) as i128);
        let element = builder.offset(base, offset);
        let load = InstData::new(Op::Load { align: Some(align), atomic: None }, ty, &[element]);
        let old = builder.push(load.with_flags(Flags::VOLATILE));
        let new = builder.binary_int(BinaryOp::Add, old.into(), 1);
        builder.store(new, element, align);
        body[block].insts.push(ret);
    }
    Some(draft)
}
