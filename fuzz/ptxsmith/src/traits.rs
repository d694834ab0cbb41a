//! The words by which findings in PTX are grouped, and by which the generator steers round them.
//!
//! Nearly every kernel has the *common* operations, so they say little of a fault where a rarer one is left beside them.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use warpsmith_ptx::isa::Opcode;
use warpsmith_ptx::{Body, Ident, Instruction, Module, Operand, Statement};

/// Such as `prmt`, `sub.sat`, `min.16` or `loop`.
pub type Traits = BTreeSet<String>;

const BRANCH: &str = "branch";
const LOOP: &str = "loop";
const TWO_ENTRIES: &str = "two-entry-loop";
const HIGH_MERGE: &str = "merge.h1";
const NARROW_STORE: &str = "st.part-of-float";
const UNPACK: &str = "mov.unpack";
/// A fault in one of these shows beside many operations, so the first that a case has stands for it alone.
const TELLING: [&str; 5] = [TWO_ENTRIES, "alloca", HIGH_MERGE, NARROW_STORE, UNPACK];
const COMMON: [&str; 20] = [
    "add",
    "sub",
    "neg",
    "mul",
    "mad",
    "and",
    "or",
    "xor",
    "not",
    "cnot",
    "shl",
    "shr",
    "setp",
    "selp",
    "cvt",
    "cvt.to-float",
    "call",
    "brx",
    BRANCH,
    LOOP,
];

/// All that `module` holds.
pub fn traits(module: &Module) -> Traits {
    let mut found = Traits::new();
    for body in module.functions().filter_map(|function| function.body.as_ref()) {
        let base = |operand: &Operand| if let Operand::Address(base, _) = operand { *base } else { None };
        let operands = body.instructions().flat_map(|instruction| body.operands(instruction.operands));
        let addresses: FxHashSet<String> = operands.filter_map(base).map(|base| name(body, base)).collect();
        for instruction in body.instructions() {
            let result = body.operands(instruction.operands).first();
            let is_address = matches!(result, Some(&Operand::Ident(result)) if addresses.contains(&name(body, result)));
            if !is_address || body.opcode(instruction).name() == "alloca" {
                let operation = of_instruction(body, instruction);
                // The guard of a rarer operation is a thing of its own to get wrong.
                if instruction.guard.is_some() && operation.as_deref().is_some_and(|name| !COMMON.contains(&name)) {
                    found.insert(format!("@{}", body.opcode(instruction).name()));
                }
                found.extend(operation);
                found.extend(of_literals(body, instruction).map(str::to_owned));
                found.extend(of_result(body, instruction).map(str::to_owned));
            }
        }
        found.extend(stores_part_of_a_float(body).then(|| NARROW_STORE.to_owned()));
        found.extend(Flow::new(body).loops().into_iter().map(str::to_owned));
    }
    found
}

/// What sets a reduced case apart: a construct such as a loop with two entries, or else the rarer operations and whether
/// they are in a loop, or else all that it holds.
pub fn signature(module: &Module) -> Traits {
    let mut all = traits(module);
    if let Some(telling) = TELLING.into_iter().find(|&name| all.contains(name)) {
        all.retain(|name| name == telling);
    } else if all.iter().any(|name| !COMMON.contains(&&**name)) {
        all.retain(|name| name == LOOP || !COMMON.contains(&&**name));
    }
    all
}

fn name(body: &Body, ident: Ident) -> String {
    match ident {
        Ident::Reg(reg) => reg.to_string(),
        Ident::Name(name) => body.str(name).to_owned(),
    }
}

fn of_instruction(body: &Body, instruction: &Instruction) -> Option<String> {
    let opcode = body.opcode(instruction);
    match opcode.name() {
        "mov" | "cvta" | "st" | "ret" | "exit" => None,
        "bra" => instruction.guard.map(|_| BRANCH.into()),
        "ld" if opcode.has("param") || opcode.has("global") => None,
        "ld" => {
            let space = ["const", "local", "shared"].into_iter().find(|space| opcode.has(space));
            Some(space.map_or_else(|| "ld".into(), |space| format!("ld.{space}")))
        }
        // What takes a carry stands for its whole chain.
        name if opcode.has("cc") || matches!(name, "addc" | "subc" | "madc") => Some(name.into()),
        name => Some(format!("{name}{}", variant(opcode))),
    }
}

/// Numbers that ptxas folds in a way of their own, and that so tell more of a fault than a common operation does.
fn of_literals(body: &Body, instruction: &Instruction) -> Option<&'static str> {
    let opcode = body.opcode(instruction);
    let operands = body.operands(instruction.operands);
    let compares_zero = |position, relations: [&str; 2]| {
        operands.get(position) == Some(&Operand::Int(0)) && relations.into_iter().any(|relation| opcode.has(relation))
    };
    let is_settled = opcode.name() == "setp"
        && (compares_zero(1, ["le", "gt"]) || compares_zero(2, ["ge", "lt"]))
        && opcode.words().last().is_some_and(|ty| ty.starts_with('u'));
    let has_one = operands.contains(&Operand::Int(1f32.to_bits().into()));
    is_settled.then_some("setp.settled").or(has_one.then_some("bits-of-one"))
}

/// A result that is less or more than one whole register.
fn of_result(body: &Body, instruction: &Instruction) -> Option<&'static str> {
    let mnemonic = body.opcode(instruction).name();
    match *body.operands(instruction.operands).first()? {
        Operand::Vector(_) if mnemonic == "mov" => Some(UNPACK),
        Operand::Ident(result) if name(body, result).ends_with(".h1") && !mnemonic.ends_with('2') => Some(HIGH_MERGE),
        _ => None,
    }
}

/// Whether some store takes only the low bits of a register that a float instruction writes.
fn stores_part_of_a_float(body: &Body) -> bool {
    let float_result = |instruction: &Instruction| {
        let bits = body.opcode(instruction).words().find_map(bits_of_type).filter(|&(letter, _)| letter == 'f')?.1;
        let &Operand::Ident(result) = body.operands(instruction.operands).first()? else { return None };
        Some((name(body, result), bits))
    };
    let floats: FxHashMap<String, u32> = body.instructions().filter_map(float_result).collect();
    body.instructions().any(|instruction| {
        let opcode = body.opcode(instruction);
        let ("st", &[_, Operand::Ident(stored)]) = (opcode.name(), body.operands(instruction.operands)) else {
            return false;
        };
        let widths = opcode.words().find_map(bits_of_type).zip(floats.get(&name(body, stored)));
        widths.is_some_and(|((_, stored), &whole)| stored < whole)
    })
}

/// The letter and the width of a type such as `f32`.
fn bits_of_type(word: &str) -> Option<(char, u32)> {
    let letter = word.chars().next().filter(|&letter| "bsuf".contains(letter))?;
    Some((letter, word[1..].parse().ok()?))
}

/// What makes an instruction another operation than its mnemonic is on whole words.
fn variant(opcode: Opcode<'_>) -> &'static str {
    let has = |words: &[&str]| words.iter().any(|word| opcode.has(word));
    let is_integer = |word: Option<&str>| word.is_some_and(|word| word.starts_with(['s', 'u']));
    let source = opcode.words().last();
    let result = opcode.words().nth(opcode.words().count().saturating_sub(2));
    match opcode.name() {
        _ if has(&["f16", "f16x2", "bf16", "bf16x2"]) => ".half",
        "cvt" if has(&["f32", "f64"]) && is_integer(source) => ".to-float",
        "cvt" if has(&["f32", "f64"]) && is_integer(result) => ".from-float",
        _ if has(&["f64"]) => ".double",
        _ if has(&["f32", "f32x2"]) => ".float",
        _ if has(&["s16x2", "u16x2"]) => ".packed",
        "add" | "sub" | "mad" | "cvt" if has(&["sat"]) => ".sat",
        "mul" | "mad" if has(&["hi"]) => ".hi",
        "mul" | "mad" if has(&["wide"]) => ".wide",
        "add" | "sub" | "neg" | "abs" | "min" | "max" | "mul" | "mad" | "shr" if has(&["s16", "u16"]) => ".16",
        "bfe" | "bfi" | "abs" | "min" | "max" | "shl" | "shr" if has(&["b64", "s64", "u64"]) => ".64",
        _ => "",
    }
}

/// For each statement of a body, those that may run next.
struct Flow(Vec<Vec<usize>>);

impl Flow {
    fn new(body: &Body) -> Self {
        let label = |(position, statement): (usize, &Statement)| match statement {
            Statement::Label(label) => Some((body.str(*label), position)),
            _ => None,
        };
        let labels: FxHashMap<&str, usize> = body.statements.iter().enumerate().filter_map(label).collect();
        let place = |target: &Operand| match *target {
            Operand::Ident(target) => labels.get(&*name(body, target)).copied(),
            _ => None,
        };
        let arms = |table: Ident| {
            let targets = body.statements.iter().find_map(|statement| match *statement {
                Statement::BranchTargets(label, targets) if body.str(label) == name(body, table) => Some(targets),
                _ => None,
            });
            targets.into_iter().flat_map(|targets| body.operands(targets)).filter_map(place)
        };
        let successors = |(position, statement): (usize, &Statement)| {
            let next = Some(position + 1);
            let Statement::Instruction(instruction) = statement else { return Vec::from_iter(next) };
            let guarded_next = next.filter(|_| instruction.guard.is_some());
            match (body.opcode(instruction).name(), body.operands(instruction.operands)) {
                ("bra", [target]) => guarded_next.into_iter().chain(place(target)).collect(),
                ("brx", &[_, Operand::Ident(table)]) => guarded_next.into_iter().chain(arms(table)).collect(),
                ("ret" | "exit" | "trap", _) => Vec::from_iter(guarded_next),
                _ => Vec::from_iter(next),
            }
        };
        // The end of the body comes last.
        Flow(body.statements.iter().enumerate().map(successors).chain([Vec::new()]).collect())
    }

    /// A depth-first search finds the edges that close loops. Such a loop has a second entry if its end can be reached
    /// without its head.
    fn loops(&self) -> Vec<&'static str> {
        let mut found = Vec::new();
        let mut is_seen = vec![false; self.0.len()];
        let mut is_on_path = is_seen.clone();
        let mut path = vec![(0, self.0[0].iter())];
        is_seen[0] = true;
        while let Some((from, successors)) = path.last_mut() {
            let from = *from;
            is_on_path[from] = true;
            match successors.next() {
                Some(&head) if is_on_path[head] => {
                    found.push(LOOP);
                    found.extend(self.reaches(from, head).then_some(TWO_ENTRIES));
                }
                Some(&to) if !std::mem::replace(&mut is_seen[to], true) => path.push((to, self.0[to].iter())),
                Some(_) => {}
                None => {
                    is_on_path[from] = false;
                    path.pop();
                }
            }
        }
        found
    }

    /// Whether some path from the start gets to `goal` and does not pass `barred`.
    fn reaches(&self, goal: usize, barred: usize) -> bool {
        let mut is_seen = vec![false; self.0.len()];
        let mut waiting = vec![0];
        while let Some(position) = waiting.pop() {
            if position != barred && !std::mem::replace(&mut is_seen[position], true) {
                waiting.extend(&self.0[position]);
            }
        }
        is_seen[goal]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signature_of(code: &str) -> String {
        let module = warpsmith_ptx::parse(&format!(".version 8.0 .target sm_80 .entry k() {{ {code} }}")).unwrap();
        Vec::from_iter(signature(&module)).join(" ")
    }

    #[test]
    fn a_rarer_operation_stands_for_the_case() {
        assert_eq!(signature_of("neg.s32 a, b; shf.l.wrap.b32 c, a, a, 3; add.s32 d, c, c;"), "shf");
        assert_eq!(signature_of("add.s32 a, b, c; sub.sat.s32 a, a, c;"), "sub.sat");
        assert_eq!(signature_of("@p add.s32 a, b, c; @p testp.number.f32 q, a;"), "@testp testp.float");
        assert_eq!(signature_of("mad.wide.u32 p, t, 8, p; not.b32 a, b; st.u32 [p], a;"), "not");
    }

    #[test]
    fn some_literals_and_conversions_stand_apart() {
        assert_eq!(signature_of("selp.b32 a, -1, 0, p; setp.ge.u32 q, a, 0;"), "setp.settled");
        assert_eq!(signature_of("selp.b32 a, -1, 0x3f800000, p; setp.ge.s32 q, a, 0;"), "bits-of-one");
        assert_eq!(signature_of("cvt.rn.f64.s32 a, b; cvt.rzi.u16.f64 c, a;"), "cvt.from-float");
    }

    #[test]
    fn one_fault_beside_different_operations_has_one_signature() {
        for operation in ["vadd", "vmax"] {
            assert_eq!(signature_of(&format!("{operation}.s32.s32.s32 a.h1, b.b0, c.h1, a;")), "merge.h1");
            assert_eq!(signature_of(&format!("{operation}.s32.s32.s32 a.h0, b.b0, c.h1, a;")), operation);
        }
        for source in ["ld.const.u16 a, [t]", "cvt.rmi.u8.f32 a, b"] {
            assert_eq!(signature_of(&format!("{source}; mov.b32 {{l, h}}, a;")), "mov.unpack");
        }
        let stored = |ty| format!("cvt.rn.f64.s32 a, b; st.local.{ty} [p], a; ld.local.u32 c, [p];");
        assert_eq!(signature_of(&stored("b16")), "st.part-of-float");
        assert_eq!(signature_of(&stored("b64")), "ld.local");
        assert_eq!(signature_of("selp.b32 a, -1, 0, p; setp.gt.u32 q, 0, a;"), "setp.settled");
    }

    #[test]
    fn a_loop_that_is_only_entered_at_its_test_has_one_entry() {
        let body = "BODY: abs.s32 a, a; TEST: @q bra BODY;";
        assert_eq!(signature_of(&format!("bra TEST; {body}")), "abs loop");
        assert_eq!(signature_of(&format!("@p bra TEST; {body}")), "two-entry-loop");
    }
}
