//! Every intrinsic of the table, on the least target and version that the table gives it: ptxas must take the result,
//! and where llc knows the intrinsic, its instruction must have the same modifiers and the same operands in order.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use warpsmith_codegen::{NvvmIntrinsic, nvvm_intrinsics};
use warpsmith_ptx::{Target, Version};
use warpsmith_testkit::{Failed, Trial, tool};

use crate::support::{assemble_quickly, compile};

/// Where we mean the same as llc 22, and say it differently, or it cannot select a generic pointer.
const UNLIKE_LLC: &[&str] = &["d2i.lo", "d2i.hi", "atomic.add", "atomic.load", "tensormap", "ldu", "ldg", "move"];

const NEWEST: Target = Target::arch(107);

pub(crate) fn tests() -> Vec<Trial> {
    let mut families: BTreeMap<&str, Vec<NvvmIntrinsic>> = BTreeMap::new();
    // These take a string or a variable, and have cases of their own.
    let needs_context = |name: &str| ["reflect", "compiler", "texsurf"].iter().any(|word| name.contains(word));
    for intrinsic in nvvm_intrinsics().filter(|intrinsic| !needs_context(&intrinsic.name)) {
        families.entry(intrinsic.family).or_default().push(intrinsic);
    }
    families
        .into_iter()
        .map(|(family, members)| Trial::test(format!("intrinsics/{family}"), move || check(&members)))
        .collect()
}

fn check(intrinsics: &[NvvmIntrinsic]) -> Result<(), Failed> {
    // A module has one version, one signature for a name, and one way of naming samplers.
    let mut groups: BTreeMap<(Target, Version, usize, bool), Vec<Call>> = BTreeMap::new();
    let mut signatures: BTreeMap<&str, usize> = BTreeMap::new();
    for (position, intrinsic) in intrinsics.iter().enumerate() {
        let signature = *signatures.entry(&intrinsic.name).and_modify(|earlier| *earlier += 1).or_default();
        // Of what LLVM 24 added to a large family, a sample will do.
        let is_added = signature > 0 || intrinsic.name.contains("override");
        if is_added && intrinsics.len() > 200 && position % 5 != 0 {
            continue;
        }
        // The calls use generic pointers, and handles and barriers in registers, which the oldest targets lack.
        let oldest = match intrinsic.family {
            "textures" => 30,
            "barriers" | "surfaces" | "said in plain IR" => 20,
            _ => 13,
        };
        let having = Target::all().filter(|&target| intrinsic.needs.runs_on(target) && target.sm >= oldest);
        let target = having.min_by_key(|target| (target.least_version(), *target)).ok_or("no target has it")?;
        // Only the newest target has all the options that LLVM 24 added.
        let target = Some(NEWEST).filter(|&it| signature > 0 && intrinsic.needs.runs_on(it)).unwrap_or(target);
        let version = intrinsic.needs.version.max(target.least_version()).max(Version::new(3, 1));
        let calls = calls(intrinsic, target);
        if calls.is_empty() {
            compile(&module(&[Call::new(intrinsic, 0)]), &[&format!("-mcpu={target}")])?;
        }
        groups.entry((target, version, signature, intrinsic.name.contains("unified"))).or_default().extend(calls);
    }
    for ((target, version, signature, _), calls) in groups {
        let ptx = compile(&module(&calls), &[&format!("-mcpu={target}")])?;
        assemble_quickly(&ptx)?;
        if signature == 0 && version <= Version::new(8, 8) {
            compare_with_llc(&calls, &ptx, target)?;
        }
        // The members of a large family are alike in this, so a sample will do.
        let folded: Vec<Call> =
            calls.iter().step_by(calls.len() / 50 + 1).filter_map(Call::with_foldable_arguments).collect();
        assemble_quickly(&compile(&module(&folded), &[&format!("-mcpu={target}")])?)?;
    }
    Ok(())
}

/// The calls of `intrinsic` that `target` takes, with all constant arguments set to one of a few values.
fn calls(intrinsic: &NvvmIntrinsic, target: Target) -> Vec<Call> {
    let values: &[u32] = match &intrinsic.name["llvm.nvvm.".len()..] {
        _ if intrinsic.params.iter().all(|&(_, is_constant)| !is_constant) => return vec![Call::new(intrinsic, 0)],
        name if name.starts_with("setmaxnreg") => &[32],
        name if name.starts_with("mma.sp") => &[0],
        name if name.starts_with("sp") => &[4],
        name if name.starts_with("applypriority.async") => &[0],
        // Two of its options exclude each other.
        name if name.contains("global.to.shared.cta") && intrinsic.params.len() > 6 => &[0],
        name if name.starts_with("pm.event") => &[1],
        name if name.contains("fence.proxy") || name.starts_with("discard") || name.starts_with("apply") => &[128],
        _ => &[0, 1],
    };
    let is_taken = |call: &Call| compile(&module(std::slice::from_ref(call)), &[&format!("-mcpu={target}")]).is_ok();
    values.iter().map(|&value| Call::new(intrinsic, value)).filter(is_taken).collect()
}

/// One call. Inline assembly makes each argument and takes each result, and names its register in a comment.
#[derive(Clone)]
struct Call {
    name: String,
    declaration: String,
    body: String,
}

fn constraint(ty: &str) -> char {
    match ty {
        "i1" => 'b',
        "i8" | "i16" | "half" | "bfloat" => 'h',
        "i128" => 'q',
        "ptr addrspace(6)" => 'r',
        _ if ty == "i64" || ty == "double" || ty.starts_with("ptr") => 'l',
        _ => 'r',
    }
}

/// The length and element of a vector that takes several registers.
fn long_vector(ty: &str) -> Option<(usize, &str)> {
    let (count, element) = ty.strip_prefix('<')?.strip_suffix('>')?.split_once(" x ")?;
    matches!(element, "i8" | "i16" | "i32" | "float").then_some((count.parse().ok()?, element))
}

impl Call {
    fn new(intrinsic: &NvvmIntrinsic, constant: u32) -> Self {
        let NvvmIntrinsic { name, result, params, .. } = intrinsic;
        let types: Vec<&str> = params.iter().map(|(ty, _)| ty.as_str()).collect();
        let declaration = format!("declare {result} @{name}({})\n", types.join(", "));
        let mut call = Call { name: name.clone(), declaration, body: String::new() };
        let argument = |(position, (ty, is_constant)): (usize, &(String, bool))| match is_constant {
            true => format!("{ty} {constant}"),
            false => format!("{ty} %{}", call.make(ty, &format!("a{position}"))),
        };
        let arguments = params.iter().enumerate().map(argument).collect::<Vec<_>>().join(", ");
        if result == "void" {
            _ = writeln!(call.body, "call void @{name}({arguments})");
        } else {
            _ = writeln!(call.body, "%d = call {result} @{name}({arguments})");
            call.take(result, "d");
        }
        call
    }

    /// The call with numbers that are constants and pointers that have an offset, unless it has a long list of them.
    fn with_foldable_arguments(&self) -> Option<Self> {
        let line = |line: &str| {
            let Some((name, ty)) =
                line.split_once(" asm sideeffect").and_then(|(start, _)| start.split_once(" = call "))
            else {
                return format!("{line}\n");
            };
            match ty.starts_with("ptr") {
                true => format!(
                    "{}\n{name} = getelementptr i8, {ty} {name}p, i32 128\n",
                    line.replacen(name, &format!("{name}p"), 1)
                ),
                false => format!("{name} = bitcast {ty} zeroinitializer to {ty}\n"),
            }
        };
        (self.body.lines().count() < 16).then(|| Call { body: self.body.lines().map(line).collect(), ..self.clone() })
    }

    fn make(&mut self, ty: &str, name: &str) -> String {
        let Some((count, element)) = long_vector(ty) else {
            _ = writeln!(
                self.body,
                "%{name} = call {ty} asm sideeffect \"// is {name} $0\", \"={}\"()",
                constraint(ty)
            );
            return name.to_owned();
        };
        let mut vector = "poison".to_owned();
        for index in 0..count {
            let part = self.make(element, &format!("{name}_{index}"));
            _ = writeln!(self.body, "%{part}v = insertelement {ty} {vector}, {element} %{part}, i32 {index}");
            vector = format!("%{part}v");
        }
        vector[1..].to_owned()
    }

    fn take(&mut self, ty: &str, name: &str) {
        if let Some(fields) = ty.strip_prefix("{ ").and_then(|fields| fields.strip_suffix(" }")) {
            for (index, field) in fields.split(", ").enumerate() {
                _ = writeln!(self.body, "%{name}{index} = extractvalue {ty} %{name}, {index}");
                self.take(field, &format!("{name}{index}"));
            }
        } else if let Some((count, element)) = long_vector(ty) {
            for index in 0..count {
                _ = writeln!(self.body, "%{name}{index} = extractelement {ty} %{name}, i32 {index}");
                self.take(element, &format!("{name}{index}"));
            }
        } else {
            _ = writeln!(
                self.body,
                "call void asm sideeffect \"// is {name} $0\", \"{}\"({ty} %{name})",
                constraint(ty)
            );
        }
    }
}

/// One function for each call.
fn module(calls: &[Call]) -> String {
    let mut text = "target triple = \"nvptx64-nvidia-cuda\"\n".to_owned();
    let mut declared = BTreeSet::new();
    for (number, call) in calls.iter().enumerate() {
        let declaration = if declared.insert(&call.name) { &call.declaration[..] } else { "" };
        _ = writeln!(text, "{declaration}define void @case{number}() {{\n{}ret void\n}}", call.body);
    }
    text
}

/// The words of an opcode, and the operands by the names that the call has for them.
type Instruction<'p> = (BTreeSet<&'p str>, Vec<&'p str>);

/// The instructions of each case, by its number.
fn instructions(ptx: &str) -> BTreeMap<usize, Vec<Instruction<'_>>> {
    let function = |text| {
        let (number, text): (&str, &str) = str::split_once(text, '(')?;
        let names: BTreeMap<&str, &str> = text
            .lines()
            .filter_map(|line| line.trim().strip_prefix("// is ")?.split_once(' '))
            .map(|(name, register)| (register, name))
            .collect();
        let code = text.lines().map(|line| line.split("//").next().unwrap_or_default());
        let mut words = code.flat_map(|line| line.split_inclusive(';')).flat_map(|part| {
            part.split(|c: char| c.is_whitespace() || ",{}[]|();".contains(c)).chain(part.ends_with(';').then_some(";"))
        });
        let mut found = Vec::new();
        while let Some(opcode) = words.find(|word| !word.is_empty()) {
            let operands = words.by_ref().take_while(|&word| word != ";").filter(|word| !word.is_empty());
            let operands = operands.map(|word| names.get(word).copied().unwrap_or(word)).collect();
            if !opcode.starts_with('.') && opcode != "ret" {
                found.push((opcode.split('.').collect(), operands));
            }
        }
        Some((number.parse().ok()?, found))
    };
    ptx.split(".func case").skip(1).filter_map(function).collect()
}

fn compare_with_llc(calls: &[Call], ours: &str, target: Target) -> Result<(), Failed> {
    let Some(llc) = tool("llc-22") else { return Ok(()) };
    let ours = instructions(ours);
    let is_compared = |number: usize| {
        let name = &calls[number].name["llvm.nvvm.".len()..];
        ours.get(&number).is_some_and(|code| code.len() == 1) && !UNLIKE_LLC.iter().any(|start| name.starts_with(start))
    };
    let numbers: Vec<usize> = (0..calls.len()).filter(|&number| is_compared(number)).collect();
    let text = module(&numbers.iter().map(|&number| calls[number].clone()).collect::<Vec<_>>());
    // llc asks more of the target than ptxas does for some, and has the forms without `.sync` only on old ones.
    let (cpu, version) = if target.sm <= 60 && text.contains("shfl") | text.contains("vote") {
        ("sm_60".to_owned(), 63)
    } else if text.contains("satfinite") && text.contains("wmma") && target.sm < 80 {
        ("sm_75".to_owned(), 63)
    } else {
        (if text.contains("wgmma") { target } else { target.max(Target::arch(100)) }.to_string(), 88)
    };
    let run = duct::cmd!(llc, "-O1", format!("-mcpu={cpu}"), format!("-mattr=+ptx{version}"), "-o", "-");
    let theirs = run.stdin_bytes(text).read()?;
    for (position, code) in instructions(&theirs) {
        let (name, ours) = (&calls[numbers[position]].name, &ours[&numbers[position]]);
        let is_unknown = code.iter().any(|(opcode, _)| opcode.contains("call"));
        if !is_unknown && code != *ours {
            return Err(format!("{name}: we have {ours:?}, and llc has {code:?}").into());
        }
    }
    Ok(())
}
