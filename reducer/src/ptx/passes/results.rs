//! Passes that keep a wrong result in sight while they take away what only makes its inputs, or only passes it on.

use rustc_hash::{FxHashMap, FxHashSet};
use warpsmith_emu::Program;
use warpsmith_launch::{Arg, ElementType, TraceStep, Value};
use warpsmith_ptx::isa::{Mnemonic, Role};
use warpsmith_ptx::{Body, Ident, Instruction, Operand, Space, Statement, Type, Variable};

use super::instructions::{forward_in, scalar};
use crate::engine::Outcome;
use crate::ptx::Search;
use crate::ptx::candidate::{Draft, Site};
use crate::ptx::edit::{self, in_each_function, with_sweep};
use crate::ptx::names::{Mention, Names, Symbol, spelling};

/// A number in this range may be an address, which would be another on a card.
const ADDRESSES: std::ops::Range<u64> = 1 << 32..1 << 48;

/// The one register that an instruction sets.
#[derive(Clone, Copy)]
struct Defined {
    site: Site,
    register: Ident,
    ty: Type,
    /// Whether it is computed from the address of a variable, which in shared or local memory is a small number.
    follows_address: bool,
}

impl Defined {
    fn bits(self) -> u64 {
        8 * self.ty.size() as u64
    }

    /// The opcode that copies into it.
    fn mov(self) -> String {
        if self.ty == Type::Pred { "mov.pred".into() } else { format!("mov.b{}", self.bits()) }
    }
}

/// The registers that are computed from the address of a variable or of the stack, by the order of the text.
fn address_followers(body: &Body, names: &Names) -> FxHashSet<Symbol> {
    let mut followers = FxHashSet::default();
    let is_variable = |mention: &Mention| {
        edit::register(body, mention.symbol).is_none() && !spelling(body, mention.ident).starts_with('%')
    };
    for mentions in names.mentions.chunk_by(|one, other| one.statement == other.statement) {
        let mnemonic = edit::instruction(body, mentions[0].statement).and_then(|it| body.opcode(&it).mnemonic());
        let mut sources = mentions.iter().filter(|mention| mention.role == Role::Source);
        if matches!(mnemonic, Some(Mnemonic::Alloca | Mnemonic::Stacksave))
            || sources.any(|source| is_variable(source) || followers.contains(&source.symbol))
        {
            followers.extend(mentions.iter().filter(|mention| mention.writes()).map(|result| result.symbol));
        }
    }
    followers
}

/// In the order of the text. Only a predicate, or a register that `mov` takes.
fn definitions(draft: &Draft) -> Vec<Defined> {
    let mut found = Vec::new();
    for (item, function, body) in draft.definitions() {
        let names = Names::new(function, body);
        let followers = address_followers(body, &names);
        for mentions in names.mentions.chunk_by(|one, other| one.statement == other.statement) {
            let results: Vec<_> = mentions.iter().filter(|mention| mention.writes()).collect();
            if let [result] = results[..]
                && let Some(&Variable { ty, .. }) = scalar(body, *result)
                && (ty == Type::Pred || matches!(ty.size(), 2 | 4 | 8))
            {
                let site = Site { item, statement: result.statement };
                let follows_address = ty != Type::Pred && followers.contains(&result.symbol);
                found.push(Defined { site, register: result.ident, ty, follows_address });
            }
        }
    }
    found
}

fn traced_value(step: &TraceStep) -> Option<u64> {
    match step.result.split_once(" = ")?.1 {
        "false" => Some(0),
        "true" => Some(1),
        number => u64::from_str_radix(number.strip_prefix("0x")?, 16).ok(),
    }
}

/// The results that the thread which went wrong computed, each with its last value.
fn computed(search: &Search) -> Option<Vec<(Defined, u64)>> {
    let draft = search.draft();
    let program = Program::parse(&draft.module.print()).ok()?;
    let mut options = search.kind().run;
    options.trace = Some(search.clues().thread.unwrap_or_default());
    let trace = program.run(draft.launch.as_ref()?, &options).ok()?.trace;
    let by_line: FxHashMap<u32, u64> = trace.iter().filter_map(|step| Some((step.line, traced_value(step)?))).collect();
    // Only the module that was parsed from the text has the lines that the trace names.
    let parsed = program.module().functions().flat_map(|function| &function.body).flat_map(Body::instructions);
    let lines: FxHashMap<Site, u32> = draft.instructions().zip(parsed).map(|((site, _), it)| (site, it.line)).collect();
    let with_value = |defined: Defined| Some((defined, *by_line.get(lines.get(&defined.site)?)?));
    Some(definitions(draft).into_iter().filter_map(with_value).collect())
}

/// Those of [`computed`] that would be the same on a card.
fn numbers(search: &Search) -> Vec<(Defined, u64)> {
    let is_number = |(result, value): &(Defined, u64)| !result.follows_address && !ADDRESSES.contains(value);
    computed(search).into_iter().flatten().filter(is_number).collect()
}

/// Rewrites the instruction at `position`, unless it has gone. Its guard stays.
fn rewrite(body: &mut Body, position: usize, opcode: &str, operands: &[Operand]) {
    if let Some(old) = edit::instruction(body, position) {
        let new = Instruction { opcode: body.text(opcode), operands: body.list(operands), ..old };
        body.statements[position] = Statement::Instruction(new);
    }
}

/// Puts its value in place of an instruction.
pub(super) fn to_constants(search: &mut Search) -> Outcome {
    search.each(numbers(search), |draft, &(result, value)| {
        with_sweep(draft, &[result.site], |body, _, _| {
            rewrite(body, result.site.statement, &result.mov(), &[result.register.into(), Operand::Int(value as i64)]);
        });
    })
}

/// Lets the readers of a result read the first earlier one that had the same value. That removes what is computed twice,
/// and a chain that ends where it began.
pub(super) fn to_equal_ones(search: &mut Search) -> Outcome {
    let mut firsts = FxHashMap::default();
    let with_first = |(result, value): (Defined, u64)| {
        let first: Defined = *firsts.entry((result.site.item, result.mov(), value)).or_insert(result);
        (first.register != result.register).then_some((result, first))
    };
    let pairs = computed(search).into_iter().flatten().filter_map(with_first).collect();
    search.each(pairs, |draft, &(result, first)| {
        with_sweep(draft, &[result.site], |body, _, _| {
            rewrite(body, result.site.statement, &result.mov(), &[result.register.into(), first.register.into()]);
        });
        in_each_function(draft, &[result.site], |body, names, positions| forward_in(body, names, positions, 0));
    })
}

/// As [`to_constants`], but the value comes from a new parameter of the kernel, so that ptxas cannot fold it.
pub(super) fn to_parameters(search: &mut Search) -> Outcome {
    let draft = search.draft();
    let kernel = draft.definitions().find(|(_, function, _)| draft.launches(function)).map(|(item, ..)| item);
    let mut results = numbers(search);
    results.retain(|(result, _)| Some(result.site.item) == kernel && result.ty != Type::Pred);
    search.each(results, |draft, &(result, value)| {
        let Some(function) = draft.function_mut(result.site.item) else { return };
        let is_free = |name: &String| function.params.iter().all(|param| param.name != *name);
        let Some(name) = (0..).map(|number| format!("value{number}")).find(is_free) else { return };
        let (ty, element) = match result.bits() {
            16 => (Type::B16, ElementType::U16),
            32 => (Type::B32, ElementType::U32),
            _ => (Type::B64, ElementType::U64),
        };
        function.params.push(Variable::new(Space::Param, ty, &name));
        draft.launch.iter_mut().for_each(|launch| launch.args.push(Arg::Value(Value::from_bits(element, [value]))));
        with_sweep(draft, &[result.site], |body, _, _| {
            let source = Operand::Address(Some(Ident::Name(body.text(&name))), 0);
            let opcode = format!("ld.param.b{}", result.bits());
            rewrite(body, result.site.statement, &opcode, &[result.register.into(), source]);
        });
    })
}

/// Lets the last store write an earlier result that is no wider. The first that is already wrong is the best.
pub(super) fn store_earlier(search: &mut Search) -> Outcome {
    let draft = search.draft();
    let stores = draft.instructions().map(|(site, _)| site).filter(|&site| draft.mnemonic(site) == Some(Mnemonic::St));
    let Some(store) = stores.last() else { return Ok(()) };
    let mut earlier = definitions(draft);
    earlier.retain(|it| it.site.item == store.item && it.site.statement < store.statement && it.ty != Type::Pred);
    let edit = |draft: &mut Draft, result: &Defined| {
        with_sweep(draft, &[store], |body, _, _| {
            let Some(old) = edit::instruction(body, store.statement) else { return };
            let Some(&address) = body.operands(old.operands).first() else { return };
            let width = body.opcode(&old).words().last().and_then(|ty| ty.get(1..)?.parse().ok());
            if width < Some(result.bits()) {
                return;
            }
            let space = if body.opcode(&old).has("global") { ".global" } else { "" };
            rewrite(
                body,
                store.statement,
                &format!("st{space}.b{}", result.bits()),
                &[address, result.register.into()],
            );
        });
    };
    search.choose_among_all(&earlier, edit).map(drop)
}
