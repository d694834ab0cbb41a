//! The hard algorithms, each against a simple model, on seeded random input.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use warpsmith_ir::{Block, Body, Cfg, DataLayout, Dominators, InstData, Layouts, Op, Type};

use crate::{Checked, llvm, valid};

/// The blocks that the entry reaches without passing `barred`.
fn reached(body: &Body, barred: Option<Block>) -> Vec<Block> {
    let (mut seen, mut pending) = (Vec::new(), vec![body.entry()]);
    while let Some(block) = pending.pop() {
        if Some(block) != barred && !seen.contains(&block) {
            seen.push(block);
            pending.extend(body.successors(block));
        }
    }
    seen
}

fn random_graph(random: &mut Pcg64) -> Body {
    let mut body = Body::new(&[]);
    let blocks: Vec<Block> = (0..random.random_range(2..20)).map(|_| body.append_block()).collect();
    for &block in &blocks {
        let targets: Vec<Block> =
            (0..random.random_range(1..4)).map(|_| blocks[random.random_range(1..blocks.len())]).collect();
        body.append(block, InstData::new(Op::IndirectBr, Type::VOID, &[]).with_blocks(&targets));
    }
    body
}

pub(crate) fn dominators_match_paths() -> Checked {
    let mut random = Pcg64::seed_from_u64(1);
    for _ in 0..1500 {
        let body = random_graph(&mut random);
        let cfg = Cfg::new(&body);
        let (dominators, reachable) = (Dominators::new(&body, &cfg), reached(&body, None));
        for &above in &body.order {
            let avoiding = reached(&body, Some(above));
            assert_eq!(cfg.is_reachable(above), reachable.contains(&above));
            for &below in &body.order {
                assert_eq!(
                    dominators.dominates(above, below),
                    !avoiding.contains(&below),
                    "{above} over {below} in {body:?}"
                );
            }
            for &child in dominators.children(above) {
                assert_eq!(dominators.parent(child), Some(above));
                assert!(cfg.rank(above) < cfg.rank(child));
            }
        }
    }
    Ok(())
}

fn random_type(random: &mut Pcg64, depth: u32) -> String {
    const SCALARS: [&str; 16] = [
        "i1",
        "i7",
        "i8",
        "i16",
        "i24",
        "i32",
        "i64",
        "i65",
        "i128",
        "i200",
        "i300",
        "half",
        "double",
        "fp128",
        "ptr",
        "ptr addrspace(3)",
    ];
    let (scalar, count) = (SCALARS[random.random_range(0..SCALARS.len())], random.random_range(0..5));
    match random.random_range(0..if depth == 0 { 2 } else { 5 }) {
        0 => scalar.to_owned(),
        1 => format!("<{} x {scalar}>", count + 1),
        2 => format!("[{count} x {}]", random_type(random, depth - 1)),
        packing => {
            let fields = (0..count).map(|_| random_type(random, depth - 1)).collect::<Vec<_>>().join(", ");
            if packing == 3 { format!("{{ {fields} }}") } else { format!("<{{ {fields} }}>") }
        }
    }
}

/// LLVM's constant folder is the model: it gives the offset of a type after one byte, and its size.
pub(crate) fn layouts_match_llvm() -> Checked {
    let mut random = Pcg64::seed_from_u64(1);
    for rules in [DataLayout::nvptx(true, false), DataLayout::nvptx(true, true), DataLayout::nvptx(false, false)] {
        let types: Vec<String> = (0..200).map(|_| random_type(&mut random, 3)).collect();
        let mut text = format!("target datalayout = \"{}\"\n", rules.as_str());
        for (index, ty) in types.iter().enumerate() {
            text += &format!("@v{index} = external global {ty}\n");
            for (name, address) in [
                ("align", format!("{{ i8, {ty} }}, ptr null, i32 0, i32 1")),
                ("size", format!("{ty}, ptr null, i32 1")),
            ] {
                text += &format!(
                    "define i32 @{name}{index}() {{\n  %p = getelementptr {address}\n  %n = ptrtoint ptr %p to i32\n  ret i32 %n\n}}\n"
                );
            }
        }
        let Some(folded) = llvm("opt-22", &["-S", "-passes=instsimplify"], &text).transpose()? else { return Ok(()) };
        let mut numbers = folded.lines().filter_map(|line| line.strip_prefix("  ret i32 ")?.parse::<u64>().ok());
        let (module, layouts) = (valid(&text)?, Layouts::new(rules));
        for (variable, text) in
            module.order.iter().filter_map(|&global| module.globals[global].as_variable()).zip(&types)
        {
            let ours =
                [layouts.align(&module.cx, variable.value_type).bytes(), layouts.size(&module.cx, variable.value_type)];
            assert_eq!(ours.map(Some), [numbers.next(), numbers.next()], "{text} in {}", layouts.rules().as_str());
        }
    }
    Ok(())
}
