//! Writes a module of legal IR as PTX: declarations of the functions that are named, variables, functions, aliases.
//!
//! Each function is selected and printed by itself, so a large module is shared among threads with the same output.

mod functions;
mod image;
mod variables;

use cranelift_entity::EntitySet;
use rayon::prelude::*;
use warpsmith_ir::{Global, Layouts, Place};
use warpsmith_ptx::{self as ptx, Item, Needs, Version};
use warpsmith_targets::Unsupported;

use crate::Driver;
use crate::abi::state_space;
use crate::debug::{Location, Recorded, Sources};
use crate::error::Result;
use crate::inline_ptx::InlinePtx;
use crate::link_time::home_space;
use crate::names::Names;
use crate::pass::Unit;
use crate::select::{Shared, pinned_functions, refuse_recursion};

/// Below this many instructions, starting threads costs more than they save.
const PARALLEL_FROM: usize = 50_000;

/// About how many instructions a thread takes at a time.
const BATCH: usize = 5_000;

/// About how much text an instruction of the IR becomes.
const BYTES_PER_INSTRUCTION: usize = 32;

/// A part of the output, and what it needs of the rest.
pub(crate) struct Part {
    pub text: String,
    /// The least version that has all of it.
    pub version: Version,
    /// The functions that it names, which must be declared before it.
    pub named: Vec<Global>,
    pub warnings: Vec<(Place, String)>,
    /// What its inline assembly needs and the target lacks.
    pub lacks: Vec<Unsupported>,
    pub debug: Vec<Recorded>,
}

/// The whole output.
pub(crate) struct Emitted {
    pub text: String,
    pub version: Version,
    /// What its inline assembly needs and the target lacks.
    pub lacks: Vec<Unsupported>,
}

impl Part {
    fn new(shared: &Shared) -> Self {
        let version = shared.target.least_version();
        Part {
            text: String::new(),
            version,
            named: Vec::new(),
            warnings: Vec::new(),
            lacks: Vec::new(),
            debug: Vec::new(),
        }
    }
}

pub(crate) fn module(unit: &mut Unit) -> Result<Emitted> {
    let module = &unit.module;
    if unit.target.is_tesla() {
        refuse_recursion(module)?;
    }
    let variables = variables::Order::new(module);
    let names = Names::new(module, &variables.exposed(module));
    let mut kernels = EntitySet::new();
    module.kernels().into_iter().for_each(|kernel| _ = kernels.insert(kernel));
    let annotations = &crate::nvvm::Annotations::new(module);
    let sources = Sources::new(module, unit.options);
    let shared = Shared {
        sources: sources.as_ref(),
        annotations,
        module,
        options: unit.options,
        target: unit.target,
        callees: &unit.callees,
        edges: &unit.edges,
        names: &names,
        kernels: &kernels,
        pinned: &pinned_functions(module, &unit.layouts),
        has_open_calls: Default::default(),
    };

    let mut parts = vec![variables::emit(&shared, &unit.layouts, &variables)?];
    parts.extend(definitions(&shared)?);
    parts.push(functions::aliases(&shared, &unit.layouts)?);
    let declarations = functions::declarations(&shared, &unit.layouts, parts.iter().flat_map(|part| &part.named))?;
    parts.insert(0, declarations);
    if let Some(sources) = &sources {
        let functions: Vec<Recorded> = parts.iter_mut().flat_map(|part| std::mem::take(&mut part.debug)).collect();
        parts.push(debug_sections(&shared, sources, &functions)?);
    }
    parts.push(module_assembly(&shared));

    let header = header(&shared, parts.iter().map(|part| part.version).max())?;
    let mut text = header.print();
    let mut lacks: Vec<Unsupported> = Vec::new();
    text.reserve_exact(parts.iter().map(|part| part.text.len()).sum());
    for part in parts {
        text.push_str(&part.text);
        part.warnings.into_iter().for_each(|(place, message)| unit.warn(place, message));
        for lack in part.lacks {
            if lacks.iter().all(|earlier| earlier.needs != lack.needs) {
                unit.warn(lack.place, lack.message.clone());
                lacks.push(lack);
            }
        }
    }
    Ok(Emitted { text, version: header.version, lacks })
}

/// What `module asm` needs. Its text is part of the header.
fn module_assembly(shared: &Shared) -> Part {
    let mut part = Part::new(shared);
    let mut inline_ptx = InlinePtx::default();
    inline_ptx.read_module(shared.module, shared.target, &mut part.version);
    Part { lacks: inline_ptx.lacks, ..part }
}

fn debug_sections(shared: &Shared, sources: &Sources, functions: &[Recorded]) -> Result<Part> {
    let mut part = Part::new(shared);
    if sources.has_dwarf() {
        shared.target.require(&mut part.version, Needs::new(10, 32), Place::default(), "DWARF")?;
    }
    let locate = |global| {
        let is_plain =
            variables::is_data(shared.module, global) && shared.annotations.variable_handle(global).is_none();
        let space = state_space(home_space(shared.module, global)).filter(|_| is_plain)?;
        Some(Location::Memory { symbol: shared.names.of(global).to_owned(), offset: 0, space })
    };
    for item in sources.finish(functions, if shared.target.is_64_bit { 8 } else { 4 }, locate) {
        item.print_to(&mut part.text);
    }
    Ok(part)
}

/// Whether samplers stand apart from textures: as the intrinsics have it, or else as the driver does.
fn has_independent_samplers(shared: &Shared) -> bool {
    let names = shared.module.order.iter().filter_map(|&global| shared.module.name(global).strip_prefix("llvm.nvvm."));
    let fetches = names.filter(|name| name.starts_with("tex.") || name.starts_with("tld4."));
    let (apart, unified) =
        fetches.fold(
            (false, false),
            |(apart, unified), name| {
                if name.contains("unified") { (apart, true) } else { (true, unified) }
            },
        );
    if apart == unified { shared.target.driver == Driver::OpenCl } else { apart }
}

fn header(shared: &Shared, needed: Option<Version>) -> Result<ptx::Module> {
    let target = shared.target;
    let mut version = needed.unwrap_or(target.least_version());
    let states_width = target.is_64_bit || target.offers(Needs::new(10, 23));
    if states_width {
        target.require(&mut version, Needs::new(10, 23), Place::default(), "an address of 64 bits")?;
    }
    let is_independent = has_independent_samplers(shared);
    if is_independent {
        target.require(&mut version, Needs::new(10, 15), Place::default(), "a sampler")?;
    }
    let address_size = states_width.then_some(if target.is_64_bit { 64 } else { 32 });
    let mut header = ptx::Module::new(version, target.cpu.to_string(), address_size);
    header.target.extend(is_independent.then(|| "texmode_independent".to_owned()));
    header.target.extend(shared.sources.filter(|sources| sources.is_full()).map(|_| "debug".to_owned()));
    header.banner = "Generated by warpsmith".to_owned();
    header.items.extend(shared.module.assembly.iter().map(|&line| Item::Raw(shared.module.cx.text(line).to_owned())));
    Ok(header)
}

fn definitions(shared: &Shared) -> Result<Vec<Part>> {
    let mut batches: Vec<Vec<Global>> = Vec::new();
    let mut total = 0;
    for (global, body) in shared.module.definitions() {
        if total / BATCH >= batches.len() {
            batches.push(Vec::new());
        }
        batches.last_mut().into_iter().for_each(|batch| batch.push(global));
        total += body.insts.len().min(BATCH);
    }
    let emit = |batch: &Vec<Global>| {
        let (mut part, layouts) = (Part::new(shared), Layouts::new(shared.target.data_layout.clone()));
        let bodies = batch.iter().flat_map(|&global| &shared.module.bodies[global]);
        part.text.reserve(BYTES_PER_INSTRUCTION * bodies.map(|body| body.insts.len()).sum::<usize>());
        batch.iter().try_for_each(|&global| functions::define(shared, &layouts, global, &mut part)).map(|()| part)
    };
    if total < PARALLEL_FROM {
        return batches.iter().map(emit).collect();
    }
    // Collecting all results first makes the error the first in the text, whichever thread met it.
    batches.par_iter().map(emit).collect::<Vec<_>>().into_iter().collect()
}
