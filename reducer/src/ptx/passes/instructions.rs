//! Fewer and simpler instructions.

use rustc_hash::{FxHashMap, FxHashSet};
use warpsmith_ptx::isa::{DataType, Mnemonic, Role};
use warpsmith_ptx::{Body, Ident, Instruction, Operand, Operands, Statement, Type, Variable};

use crate::engine::Outcome;
use crate::ptx::Search;
use crate::ptx::candidate::Site;
use crate::ptx::edit::{self, in_each_function, register, with_sweep};
use crate::ptx::names::{Mention, Names, Symbol, spelling};

/// What sets a register whose instruction is cut out, so that what reads it stays defined.
#[derive(Clone, Copy)]
enum Filler {
    Zero,
    /// A value that a compiler cannot fold.
    Load,
}

fn all(search: &Search) -> Vec<Site> {
    search.draft().instructions().map(|(site, _)| site).collect()
}

pub(super) fn cut(search: &mut Search) -> Outcome {
    search.shrink(all(search), |draft, sites| {
        in_each_function(draft, sites, |body, names, positions| cut_from(body, names, positions, Filler::Zero));
    })
}

/// As [`cut`], and takes what only fed the instructions along.
pub(super) fn cut_and_sweep(search: &mut Search) -> Outcome {
    cut_and_sweep_at(search, all(search))
}

/// As [`cut_and_sweep`], for what writes memory. A wrong result mostly needs one store, and the others hold most of the code.
pub(super) fn stores(search: &mut Search) -> Outcome {
    let draft = search.draft();
    let sites = draft.instructions().map(|(site, _)| site);
    let stores =
        sites.filter(|&site| matches!(draft.mnemonic(site), Some(Mnemonic::St | Mnemonic::Red | Mnemonic::Atom)));
    cut_and_sweep_at(search, stores.collect())
}

fn cut_and_sweep_at(search: &mut Search, sites: Vec<Site>) -> Outcome {
    search.shrink(sites, |draft, sites| {
        with_sweep(draft, sites, |body, names, positions| cut_from(body, names, positions, Filler::Zero));
    })
}

/// Removes one of the writes of a register, with no filler. The run tells whether that was needed.
pub(super) fn overwritten(search: &mut Search) -> Outcome {
    search.each(all(search), |draft, &site| {
        in_each_function(draft, &[site], |body, names, _| {
            let writes = write_counts(names);
            if names.of(site.statement).iter().any(|mention| mention.writes() && writes[&mention.symbol] > 1) {
                edit::remove_statement(body, site.statement);
            }
        });
    })
}

/// Moves accesses to the start of their buffers, which can then be shorter.
pub(super) fn offsets(search: &mut Search) -> Outcome {
    search.shrink(all(search), |draft, sites| {
        in_each_function(draft, sites, |body, _, positions| {
            for &position in positions {
                let Some(mut instruction) = edit::instruction(body, position) else { continue };
                let at_start = |&operand| {
                    if let Operand::Address(base, _) = operand { Operand::Address(base, 0) } else { operand }
                };
                let operands: Vec<Operand> = body.operands(instruction.operands).iter().map(at_start).collect();
                instruction.operands = body.list(&operands);
                body.statements[position] = Statement::Instruction(instruction);
            }
        });
    })
}

pub(super) fn cut_to_loads(search: &mut Search) -> Outcome {
    search.each(all(search), |draft, &site| {
        with_sweep(draft, &[site], |body, names, positions| cut_from(body, names, positions, Filler::Load));
    })
}

/// Removes the instructions at `positions`, which rise. One that is the first to write a register which is still read
/// gives way to a filler. It stays if there are several such registers, or if no filler fits.
fn cut_from(body: &mut Body, names: &Names, positions: &[usize], filler: Filler) {
    let mut first_writers = FxHashMap::default();
    for mention in names.mentions.iter().filter(|mention| mention.writes()) {
        first_writers.entry(mention.symbol).or_insert(mention.statement);
    }
    let kept = names.mentions.iter().filter(|mention| positions.binary_search(&mention.statement).is_err());
    let mut read: FxHashSet<Symbol> = kept.filter(|mention| mention.reads()).map(|mention| mention.symbol).collect();
    // From the last to the first, so that what an instruction that stays reads is known before its writer is reached.
    for &position in positions.iter().rev() {
        let mentions = names.of(position);
        let is_needed = |mention: &&Mention| {
            let is_first = mention.writes() && first_writers[&mention.symbol] == position;
            is_first && read.contains(&mention.symbol) && register(body, mention.symbol).is_some()
        };
        let needed: Vec<&Mention> = mentions.iter().filter(is_needed).collect();
        match needed[..] {
            [] => edit::remove_statement(body, position),
            [result] if let Some(instruction) = fill(body, *result, filler) => {
                body.statements[position] = Statement::Instruction(instruction);
            }
            _ => read.extend(mentions.iter().filter(|mention| mention.reads()).map(|mention| mention.symbol)),
        }
    }
}

/// The declaration of the register that `mention` names, unless that is a vector or has a selector.
pub(super) fn scalar(body: &Body, mention: Mention) -> Option<&Variable> {
    let has_selector = matches!(mention.ident, Ident::Name(name) if body.str(name) != spelling(body, mention.ident));
    register(body, mention.symbol).filter(|variable| variable.lanes == 1 && !has_selector)
}

/// An instruction that sets the register `result`.
fn fill(body: &mut Body, result: Mention, filler: Filler) -> Option<Instruction> {
    let ty = scalar(body, result)?.ty;
    let bits = 8 * ty.size();
    let (opcode, source) = match (filler, bits) {
        _ if ty == Type::Pred => ("mov.pred".to_owned(), Operand::Int(0)),
        (Filler::Zero, 16 | 32 | 64) => (format!("mov.b{bits}"), Operand::Int(0)),
        // Only local memory may be addressed by a bare number.
        (Filler::Load, ..=64) => (format!("ld.local.b{bits}"), Operand::Address(None, 0)),
        _ => return None,
    };
    let operands = body.list(&[result.ident.into(), source]);
    Some(Instruction { guard: None, opcode: body.text(&opcode), operands, line: 0 })
}

/// Makes guarded instructions run always.
pub(super) fn guards(search: &mut Search) -> Outcome {
    let guarded = search.draft().instructions().filter(|(_, instruction)| instruction.guard.is_some());
    search.shrink(guarded.map(|(site, _)| site).collect(), |draft, sites| {
        with_sweep(draft, sites, |body, _, positions| {
            for &position in positions {
                if let Statement::Instruction(instruction) = &mut body.statements[position] {
                    instruction.guard = None;
                }
            }
        });
    })
}

/// For each register, how many times it is written.
fn write_counts(names: &Names) -> FxHashMap<Symbol, usize> {
    let mut counts = FxHashMap::default();
    names
        .mentions
        .iter()
        .filter(|mention| mention.writes())
        .for_each(|write| *counts.entry(write.symbol).or_default() += 1);
    counts
}

/// The result of the instruction at `position`, if it has one and nothing else writes that.
fn sole_result(names: &Names, writes: &FxHashMap<Symbol, usize>, position: usize) -> Option<Mention> {
    let mut results = names.of(position).iter().filter(|mention| mention.writes());
    results.next().copied().filter(|result| results.next().is_none() && writes[&result.symbol] == 1)
}

/// Removes instructions, and lets the readers of each result read a source of the same type in its place: the first such
/// source, and then the second.
pub(super) fn forward(search: &mut Search) -> Outcome {
    for choice in [0, 1] {
        search.shrink(all(search), |draft, sites| {
            with_sweep(draft, sites, |body, names, positions| forward_in(body, names, positions, choice));
        })?;
    }
    Ok(())
}

pub(super) fn forward_in(body: &mut Body, names: &Names, positions: &[usize], choice: usize) {
    let writes = write_counts(names);
    let mut stand_ins: FxHashMap<Symbol, Ident> = FxHashMap::default();
    for &position in positions {
        let Some(result) = sole_result(names, &writes, position) else { continue };
        let Some(ty) = scalar(body, result).map(|variable| variable.ty) else { continue };
        let fits = |source: &&Mention| {
            !source.writes() && source.symbol != result.symbol && scalar(body, **source).is_some_and(|it| it.ty == ty)
        };
        let Some(source) = names.of(position).iter().filter(fits).nth(choice) else { continue };
        stand_ins.insert(result.symbol, stand_ins.get(&source.symbol).copied().unwrap_or(source.ident));
        edit::remove_statement(body, position);
    }
    for mentions in names.mentions.chunk_by(|one, other| one.statement == other.statement) {
        let position = mentions[0].statement;
        let Some(mut instruction) = edit::instruction(body, position) else { continue };
        let renamed: Vec<(Ident, Ident)> =
            mentions.iter().filter_map(|mention| Some((mention.ident, *stand_ins.get(&mention.symbol)?))).collect();
        if renamed.is_empty() {
            continue;
        }
        let rename = |ident| renamed.iter().find(|(old, _)| *old == ident).map_or(ident, |&(_, new)| new);
        instruction.guard.iter_mut().for_each(|guard| guard.predicate = rename(guard.predicate));
        instruction.operands = renamed_list(body, instruction.operands, &rename);
        body.statements[position] = Statement::Instruction(instruction);
    }
}

fn renamed_list(body: &mut Body, list: Operands, rename: &impl Fn(Ident) -> Ident) -> Operands {
    let mut operands = body.operands(list).to_vec();
    for operand in &mut operands {
        match operand {
            Operand::Ident(ident) | Operand::Not(ident) | Operand::Negated(ident) => *ident = rename(*ident),
            Operand::Offset(ident, _) | Operand::Address(Some(ident), _) => *ident = rename(*ident),
            Operand::Vector(inner) | Operand::Parens(inner) | Operand::Brackets(inner) | Operand::Pair(inner) => {
                *inner = renamed_list(body, *inner, rename);
            }
            _ => {}
        }
    }
    body.list(&operands)
}

/// Whether any source of `instruction` that is no predicate may be a whole number.
fn takes_integers(body: &Body, instruction: &Instruction) -> bool {
    use DataType::{B16, B32, B64, S16, S32, S64, U16, U32, U64};
    use Mnemonic::{Add, And, Mad, Max, Min, Mov, Mul, Or, Selp, Setp, Shl, Shr, St, Sub, Xor};
    let opcode = body.opcode(instruction);
    matches!(
        opcode.mnemonic(),
        Some(Add | And | Mad | Max | Min | Mov | Mul | Or | Selp | Setp | Shl | Shr | St | Sub | Xor)
    ) && opcode.types().all(|ty| matches!(ty, B16 | B32 | B64 | S16 | S32 | S64 | U16 | U32 | U64))
}

/// Puts the number that a register always holds in place of the register.
pub(super) fn constants(search: &mut Search) -> Outcome {
    search.shrink(all(search), |draft, sites| with_sweep(draft, sites, constants_in))
}

fn constants_in(body: &mut Body, names: &Names, positions: &[usize]) {
    let writes = write_counts(names);
    let constant = |position| {
        let instruction = edit::instruction(body, position)?;
        let is_move = body.opcode(&instruction).mnemonic() == Some(Mnemonic::Mov);
        let &[Operand::Ident(_), number @ Operand::Int(_)] = body.operands(instruction.operands) else { return None };
        let result = sole_result(names, &writes, position)?;
        (is_move && scalar(body, result)?.ty != Type::Pred).then_some((result.symbol, number))
    };
    let constants: FxHashMap<Symbol, Operand> = (0..body.statements.len()).filter_map(constant).collect();
    for &position in positions {
        let Some(mut instruction) = edit::instruction(body, position).filter(|it| takes_integers(body, it)) else {
            continue;
        };
        let mut operands = body.operands(instruction.operands).to_vec();
        for source in names.of(position).iter().filter(|mention| mention.role == Role::Source) {
            let Some(&number) = constants.get(&source.symbol) else { continue };
            operands
                .iter_mut()
                .filter(|operand| **operand == source.ident.into())
                .for_each(|operand| *operand = number);
        }
        instruction.operands = body.list(&operands);
        body.statements[position] = Statement::Instruction(instruction);
    }
}
