//! From the text of each instruction to an [`Op`]. The decoder of a family takes the modifiers and the operands that it
//! knows, and whatever is left over refuses the instruction.
//!
//! Arithmetic becomes a closure over rows, so an instruction's meaning stands beside its syntax. An opcode that starts
//! with `U` is the plain one on uniform registers.

mod bits;
mod compare;
mod control;
mod convert;
mod float;
mod half;
mod integer;
mod memory;
mod operands;
mod video;
mod warp;

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use warpsmith_machine::{Lanes, Mask, vectorised};

use crate::bank::Layout;
use crate::code::{Action, Code, Content, Op, Pc, Slot};
use crate::cubin::INSTRUCTION_BYTES;
use crate::registers::{Predicate, Registers, Row, Source, Target};
use crate::syntax::{Instruction, Register};

/// The opcodes that start with no `U`, and run once for the warp all the same.
const ALSO_UNIFORM: [&str; 3] = ["LDCU", "S2UR", "CS2UR"];

const STACK_POINTER: Content = Content::Register(Register::Thread(1));

/// Why an instruction is not modelled.
enum Refusal {
    /// Its opcode, a modifier or an operand is not known.
    Form,
    Because(String),
}

type Decoded<T = Action> = Result<T, Refusal>;

struct Decoder<'a> {
    layout: Layout,
    rows: Vec<Content>,
    row_numbers: FxHashMap<Content, Row>,
    /// How many instructions the kernel has.
    length: usize,
    current: Current<'a>,
}

/// What is left of the instruction at hand, and what has been made of the rest.
#[derive(Default)]
struct Current<'a> {
    pc: Pc,
    /// Bits 32 to 63 of the instruction. The text does not keep every bit of a float.
    immediate: u32,
    modifiers: Vec<&'a str>,
    operands: VecDeque<&'a str>,
    second_guard: Option<Predicate>,
    reads: Vec<Slot>,
    writes: Vec<Slot>,
}

/// `texts` has an instruction for each 16 of the `bytes`.
pub(crate) fn kernel(texts: &[String], bytes: &[u8], layout: Layout) -> Code {
    let mut decoder = Decoder {
        layout,
        rows: vec![Content::Immediate(0); 2],
        row_numbers: FxHashMap::from_iter([(Content::Immediate(0), Row::ZERO)]),
        length: texts.len(),
        current: Current::default(),
    };
    let words = bytes.as_chunks::<INSTRUCTION_BYTES>().0.iter().map(|&word| u128::from_le_bytes(word));
    let mut ops: Vec<Op> =
        texts.iter().zip(words).zip(0..).map(|((text, word), pc)| decoder.op(text, word, pc)).collect();
    ops.push(decoder.finish(Action::NotModelled("what lies past the end of the code".into()), Predicate::TRUE, false));
    let mut ahead = 0;
    for op in ops.iter_mut().rev() {
        ahead = if matches!(op.action, Action::Control(_)) { 1 } else { ahead + 1 };
        op.ahead = ahead;
    }
    Code { ops, stack_pointer: decoder.row(STACK_POINTER), rows: decoder.rows }
}

impl<'a> Decoder<'a> {
    fn op(&mut self, text: &'a str, word: u128, pc: Pc) -> Op {
        let instruction = Instruction::split(text);
        let mut words = instruction.opcode.split('.');
        let name = words.next().unwrap_or_default();
        self.current = Current {
            pc,
            immediate: (word >> 32) as u32,
            modifiers: words.collect(),
            operands: instruction.guard.into_iter().chain(instruction.operands()).collect(),
            ..Current::default()
        };
        let guard = if instruction.guard.is_some() { self.predicate().ok() } else { Some(Predicate::TRUE) };
        let plain = name.strip_prefix('U');
        let action = match self.action(plain.unwrap_or(name)) {
            Ok(action) if guard.is_some() && self.current.modifiers.is_empty() && self.is_at_end() => action,
            Ok(_) | Err(Refusal::Form) => Action::NotModelled(format!("`{text}`").into()),
            Err(Refusal::Because(what)) => Action::NotModelled(what.into()),
        };
        self.finish(action, guard.unwrap_or(Predicate::TRUE), plain.is_some() || ALSO_UNIFORM.contains(&name))
    }

    fn finish(&mut self, action: Action, guard: Predicate, is_uniform: bool) -> Op {
        let Current { second_guard, reads, writes, .. } = std::mem::take(&mut self.current);
        let guards = [guard, second_guard.unwrap_or(Predicate::TRUE)];
        let moves_stack = writes.contains(&Slot::Row(self.row(STACK_POINTER)));
        Op { action, guards, is_uniform, moves_stack, ahead: 0, reads, writes }
    }

    fn action(&mut self, name: &str) -> Decoded {
        match name {
            "IADD3" => self.integer_sum(3),
            "IADD" => self.integer_sum(2),
            "IMAD" => self.integer_product(),
            "LEA" => self.shifted_sum(),
            "IABS" => self.integer_magnitude(),
            "IDP" => self.dot_product(),
            "VIADD" => self.packed_sum(),
            "IMNMX" | "VIMNMX" => self.integer_extreme(2),
            "VIMNMX3" => self.integer_extreme(3),
            "VIADDMNMX" => self.extreme_of_sum(),
            "VABSDIFF" => self.distance(),
            "VABSDIFF4" => self.byte_distances(),
            "MOV" => self.copy(),
            "SEL" => self.select(),
            "LOP3" => self.logic(),
            "PLOP3" => self.predicate_logic(),
            "SHF" => self.funnel_shift(),
            "PRMT" => self.permute(),
            "POPC" => self.count_bits(),
            "BREV" => self.reverse_bits(),
            "FLO" => self.find_leading_bit(),
            "BMSK" => self.bit_mask(),
            "SGXT" => self.extend(),
            "P2R" => self.pack_predicates("PR"),
            "P2UR" => self.pack_predicates("UPR"),
            "R2P" => self.unpack_predicates(),
            "ISETP" => self.compare_integers(),
            "FSETP" => self.compare_floats(),
            "FSET" => self.float_truth(),
            "DSETP" => self.compare_doubles(),
            "HSETP2" => self.compare_halves(),
            "HSET2" => self.half_truths(),
            "FADD" | "FMUL" | "FFMA" => self.float_arithmetic(name),
            "FADD2" | "FMUL2" | "FFMA2" => self.paired_arithmetic(name),
            "DADD" | "DMUL" | "DFMA" => self.double_arithmetic(name),
            "HADD2" | "HMUL2" | "HFMA2" => self.half_arithmetic(name),
            "FHADD" | "FHFMA" => self.mixed_arithmetic(name),
            "FMNMX" => self.float_extreme(2),
            "FMNMX3" => self.float_extreme(3),
            "HMNMX2" => self.half_extreme(2),
            "VHMNMX" => self.half_extreme(3),
            "FSEL" => self.float_select(),
            "FCHK" => self.check_division(),
            "MUFU" => self.approximate(),
            "F2F" => self.float_to_float(),
            "F2FP" => self.pack_floats(),
            "FRND" => self.round_to_whole(),
            "F2I" => self.float_to_integer(),
            "F2IP" => self.pack_float_bytes(),
            "I2F" | "I2FP" => self.integer_to_float(),
            "I2I" => self.narrow_integer(),
            "I2IP" => self.pack_integers(),
            _ => self.memory(name).or_else(|| self.warp(name)).unwrap_or_else(|| self.control(name)),
        }
    }

    /// Takes the modifier `word`, if it is there.
    fn has(&mut self, word: &str) -> bool {
        self.pick(&[(word, ())]).is_some()
    }

    /// Takes the first modifier that `choices` lists.
    fn pick<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        let meaning = |word: &str| choices.iter().find(|(name, _)| *name == word).map(|&(_, meaning)| meaning);
        let modifiers = &mut self.current.modifiers;
        let position = modifiers.iter().position(|word| meaning(word).is_some())?;
        meaning(modifiers.remove(position))
    }

    fn require<T: Copy>(&mut self, choices: &[(&str, T)]) -> Decoded<T> {
        self.pick(choices).ok_or(Refusal::Form)
    }

    /// Takes modifiers that change no result.
    fn ignore(&mut self, words: &[&str]) {
        self.current.modifiers.retain(|word| !words.contains(word));
    }
}

fn ensure(holds: bool) -> Decoded<()> {
    if holds { Ok(()) } else { Err(Refusal::Form) }
}

/// For a common instruction: `body` is compiled for the CPU's vectors, and must be `#[inline(always)]` to gain.
fn on_rows(body: impl Fn(&mut Registers, Mask) + Send + Sync + 'static) -> Decoded {
    Ok(Action::Compute(Box::new(move |registers, mask| {
        vectorised(
            registers.simd,
            #[inline(always)]
            || body(registers, mask),
        )
    })))
}

/// [`on_rows`] for a function of three words.
fn on_words(
    result: Row,
    [a, b, c]: [Source; 3],
    each: impl Fn(u32, u32, u32) -> u32 + Send + Sync + 'static,
) -> Decoded {
    on_rows(
        #[inline(always)]
        move |registers, mask| {
            let (a, b, c) = (registers.get(&a), registers.get(&b), registers.get(&c));
            let values = Lanes::from_fn(
                #[inline(always)]
                |lane| each(a[lane], b[lane], c[lane]),
            );
            registers.set(result, mask, &values);
        },
    )
}

/// For a rare or a slow instruction: a function of the sources and of one predicate, run for each active lane.
fn on_lanes_with(
    result: Target,
    sources: [Source; 3],
    predicate: Predicate,
    each: impl Fn([u64; 3], bool) -> u64 + Send + Sync + 'static,
) -> Decoded {
    Ok(Action::Compute(Box::new(move |registers, mask| map_lanes(registers, mask, result, &sources, predicate, &each))))
}

/// [`on_lanes_with`] no predicate.
fn on_lanes(result: Target, sources: [Source; 3], each: impl Fn([u64; 3]) -> u64 + Send + Sync + 'static) -> Decoded {
    on_lanes_with(result, sources, Predicate::TRUE, move |values, _| each(values))
}

fn map_lanes(
    registers: &mut Registers,
    mask: Mask,
    result: Target,
    sources: &[Source; 3],
    predicate: Predicate,
    each: &dyn Fn([u64; 3], bool) -> u64,
) {
    let [a, b, c] = sources.each_ref().map(|source| registers.get_wide(source));
    let holds = registers.test(predicate);
    let mut values = Lanes::splat(0);
    for lane in mask.lanes() {
        values[lane] = each([a[lane], b[lane], c[lane]], holds.has(lane));
    }
    registers.set_wide(result, mask, &values);
}

/// An integer type, by its modifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Integer {
    bits: u32,
    is_signed: bool,
}

impl Integer {
    const S32: Self = Self::signed(32);
    const NAMES: [(&str, Self); 12] = [
        ("S2", Self::signed(2)),
        ("U2", Self::unsigned(2)),
        ("S4", Self::signed(4)),
        ("U4", Self::unsigned(4)),
        ("S8", Self::signed(8)),
        ("U8", Self::unsigned(8)),
        ("S16", Self::signed(16)),
        ("U16", Self::unsigned(16)),
        ("S32", Self::S32),
        ("U32", Self::unsigned(32)),
        ("S64", Self::signed(64)),
        ("U64", Self::unsigned(64)),
    ];

    const fn signed(bits: u32) -> Self {
        Self { bits, is_signed: true }
    }

    const fn unsigned(bits: u32) -> Self {
        Self { bits, is_signed: false }
    }

    fn mask(self) -> u64 {
        u64::MAX >> (u64::BITS - self.bits)
    }

    /// Of the low bits of `bits`.
    fn value(self, bits: u64) -> i128 {
        let sign = i128::from(self.is_signed) << (self.bits - 1);
        (i128::from(bits & self.mask()) ^ sign) - sign
    }

    fn saturate(self, value: i128) -> i128 {
        let least = -(i128::from(self.is_signed) << (self.bits - 1));
        value.clamp(least, least + i128::from(self.mask()))
    }
}
