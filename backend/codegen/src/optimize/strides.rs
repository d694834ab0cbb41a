//! Strength reduction: an address that follows a loop's counter becomes a pointer that the loop steps itself.
//!
//! ptxas unrolls loops, but cannot know that the counter does not wrap, and so widens it afresh for each copy of the
//! body. From a pointer, the copies are constant offsets. It works on legal IR, after `simplify`.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use warpsmith_ir::address_space::{GENERIC, GLOBAL};
use warpsmith_ir::{BinaryOp, Block, Builder, Dominators, Flags, Inst, InstData, Op, Replacements, Type, Value};

use super::index::{Extension, Form, Term};
use crate::error::Result;
use crate::loops::forbids_unrolling;
use crate::pass::Function;

/// How many instructions may lie between a counter and an address.
const DEPTH: usize = 4;

/// `phi [start, before], [phi + step, latch]`
#[derive(Clone, Copy)]
struct Counter {
    header: Block,
    before: Block,
    latch: Block,
    start: Term,
    step: u64,
}

/// What is done to a counter, with an operand that the loop does not change.
#[derive(Clone, Copy)]
enum Link {
    Plus(Term),
    /// `* factor + constant`
    Affine(u64, u64),
}

/// An address that is `base` plus what `links` make of the counter, in this order.
struct Stride {
    address: Inst,
    base: Value,
    counter: Counter,
    links: Vec<Link>,
}

struct Survey<'f, 'u, 'a> {
    function: &'f Function<'u, 'a>,
    dominators: &'f Dominators,
    homes: SecondaryMap<Inst, PackedOption<Block>>,
}

pub(crate) fn step_pointers(function: &mut Function) -> Result {
    let body = &function.body;
    let mut phis = body.order.iter().flat_map(|&block| body.phis(block));
    if !phis.any(|&phi| increment(function, Term::whole(phi.into())).is_some()) {
        return Ok(());
    }
    let mut homes = body.per_inst();
    for &block in &body.order {
        body[block].insts.iter().for_each(|&inst| homes[inst] = block.into());
    }
    let cfg = function.edges.of(body);
    let survey = Survey { function, dominators: cfg.dominators(body), homes };
    let mut strides = Vec::new();
    body.all_insts().for_each(|inst| strides.extend(survey.stride(inst)));
    let mut replacements = Replacements::default();
    let mut new_phis = Vec::new();
    for stride in &strides {
        let pointer = stepped_pointer(function, stride);
        replacements.insert(stride.address, pointer.into());
        new_phis.push((stride.counter.header, pointer));
    }
    new_phis.sort_unstable();
    for own in new_phis.chunk_by(|one, next| one.0 == next.0) {
        function.body[own[0].0].insts.splice(0..0, own.iter().map(|&(_, phi)| phi));
    }
    replacements.apply(&mut function.body);
    Ok(())
}

fn form(function: &Function, term: Term) -> Form {
    term.form(&function.unit.module.cx, &function.body, Flags::empty())
}

/// Which of the two entries of the phi `counter` adds a constant to it, with that constant and the extension under which
/// the sum does not wrap.
fn increment(function: &Function, counter: Term) -> Option<(usize, u64, Extension)> {
    let data = function.body.definition(counter.value).filter(|data| data.op.is_phi() && data.operands.len() == 2)?;
    // That a counter is not negative where it is used says nothing of its other rounds.
    let extensions = match counter.extension {
        Extension::Either => [Extension::Unsigned, Extension::Signed],
        only => [only; 2],
    };
    extensions.into_iter().find_map(|extension| {
        (0..2).find_map(|entry| match form(function, Term { value: data.operands[entry], extension }) {
            Form::Affine(last, 1, step) if last.value == counter.value => Some((entry, step, extension)),
            _ => None,
        })
    })
}

impl Survey<'_, '_, '_> {
    fn counter(&self, term: Term) -> Option<Counter> {
        let (entry, step, extension) = increment(self.function, term)?;
        let phi = term.value.as_inst()?;
        let data = &self.function.body[phi];
        let header = self.homes[phi].expand()?;
        let (before, latch) = (data.blocks[1 - entry], data.blocks[entry]);
        let is_loop = self.dominators.dominates(header, latch) && !self.dominators.dominates(header, before);
        let start = Term { value: data.operands[1 - entry], extension };
        is_loop.then_some(Counter { header, before, latch, start, step })
    }

    fn is_made_before(&self, value: Value, header: Block) -> bool {
        value.as_inst().is_none_or(|inst| {
            self.homes[inst].expand().is_some_and(|home| home != header && self.dominators.dominates(home, header))
        })
    }

    /// The counter that `term` follows, and the links from it.
    fn follow(&self, term: Term, depth: usize) -> Option<(Counter, Vec<Link>)> {
        let depth = depth.checked_sub(1)?;
        let (left, right) = match form(self.function, term) {
            Form::Opaque => return Some((self.counter(term)?, Vec::new())),
            Form::Affine(inner, factor, constant) => {
                let (counter, mut links) = self.follow(inner, depth)?;
                links.push(Link::Affine(factor, constant));
                return Some((counter, links));
            }
            // An `or` tends to set bits of a counter that runs only a few rounds.
            Form::Sum(left, right) if self.function.body.definition(term.value)?.op != Op::Binary(BinaryOp::Or) => {
                (left, right)
            }
            _ => return None,
        };
        // Of two values that both reach here, the one that the loop changes is made last.
        let home = |term: Term| self.homes[term.value.as_inst()?].expand();
        let is_left_last = home(left).is_some_and(|home| self.is_made_before(right.value, home));
        let (moving, fixed) = if is_left_last { (left, right) } else { (right, left) };
        let (counter, mut links) = self.follow(moving, depth)?;
        links.push(Link::Plus(fixed));
        self.is_made_before(fixed.value, counter.header).then_some((counter, links))
    }

    /// `address`, if it is computed in every round of a loop, and only its counter changes it.
    fn stride(&self, address: Inst) -> Option<Stride> {
        let (cx, body) = (&self.function.unit.module.cx, &self.function.body);
        let data = Some(&body[address]).filter(|data| matches!(data.op, Op::GetElementPtr { .. }))?;
        // ptxas computes the addresses of other spaces in 32 bits, where wrapping does no harm.
        cx.pointer_space(data.ty).filter(|space| matches!(*space, GENERIC | GLOBAL))?;
        let (base, index) = (data.operands[0], data.operands[1]);
        let (counter, links) = self.follow(Term::whole(index), DEPTH)?;
        let home = self.homes[address].expand()?;
        let is_rolled = forbids_unrolling(&self.function.unit.module, &body[body.terminator(counter.latch)?]);
        // A 64-bit counter of bytes is one addition from its address already.
        let is_wanted = !is_rolled && !links.is_empty() && self.function.type_of(index) == Type::I64;
        (is_wanted && self.dominators.dominates(home, counter.latch) && self.is_made_before(base, counter.header))
            .then_some(Stride { address, base, counter, links })
    }
}

/// A phi, in no block yet, that has the value of the stride's address in each round.
fn stepped_pointer(function: &mut Function, stride: &Stride) -> Inst {
    use BinaryOp::*;
    let Counter { before, latch, start, step, .. } = stride.counter;
    let first = before_branch(function, before, stride.address, |builder| {
        let mut index = widen(builder, start);
        for &link in &stride.links {
            index = match link {
                Link::Plus(term) => {
                    let value = widen(builder, term);
                    builder.binary(Add, index, value)
                }
                Link::Affine(1, 0) => index,
                Link::Affine(factor, 0) => builder.binary_int(Mul, index, factor.into()),
                Link::Affine(factor, constant) => {
                    let product = builder.binary_int(Mul, index, factor.into());
                    builder.binary_int(Add, product, constant.into())
                }
            };
        }
        builder.offset(stride.base, index)
    });
    let bytes = stride.links.iter().fold(step, |step, link| match *link {
        Link::Plus(_) => step,
        Link::Affine(factor, _) => step.wrapping_mul(factor),
    });
    let ty = function.body[stride.address].ty;
    let phi = function.body.insts.push(InstData::new(Op::Phi, ty, &[first]).with_blocks(&[before, latch]));
    let next = before_branch(function, latch, stride.address, |builder| {
        let bytes = builder.int(Type::I64, bytes.into());
        builder.offset(phi.into(), bytes)
    });
    function.body[phi].operands.push(next);
    phi
}

fn widen(builder: &mut Builder, term: Term) -> Value {
    if term.extension == Extension::None {
        term.value
    } else {
        builder.cast(term.extension.cast(), term.value, Type::I64)
    }
}

/// Builds code that stands in for `original` at the end of `block`, before its branch.
fn before_branch(
    function: &mut Function,
    block: Block,
    original: Inst,
    build: impl FnOnce(&mut Builder) -> Value,
) -> Value {
    let branch = function.body[block].insts.pop();
    let mut builder = function.builder(block);
    builder.stand_in_for(original);
    let value = build(&mut builder);
    function.body[block].insts.extend(branch);
    value
}
