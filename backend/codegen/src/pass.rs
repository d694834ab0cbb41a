//! What a pass is given, and the running of one: the IR is verified or printed after it where the options say so.

use std::fmt::Write;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warpsmith_ir::{Body, Builder, Const, Global, Layouts, Module, Parameter, Place, Signature, Type, TypeKind, Value};

use crate::builtin::{Builtin, Callees};
use crate::edges::Edges;
use crate::error::{Error, Result};
use crate::target::Math;
use crate::{Note, Options, Target};

/// An intrinsic's name without `llvm.` and types, its result, and its parameters.
type IntrinsicKey = (&'static str, Type, SmallVec<[Type; 4]>);

/// What a module pass works on.
pub(crate) struct Unit<'a> {
    pub module: Module,
    pub options: &'a Options,
    pub target: &'a Target,
    pub layouts: Layouts,
    /// Brought up to date after every pass, and by [`Unit::declare`]. A renamed global keeps its old kind.
    pub callees: Callees,
    /// How much larger legalisation may still make the module.
    pub expansion_budget: usize,
    /// What the function passes last saw of each body with branches.
    pub edges: SecondaryMap<Global, Edges>,
    declared: FxHashMap<IntrinsicKey, (Signature, Const)>,
    notes: &'a mut dyn FnMut(Note),
    /// The passes that ran, where any is to be printed.
    passes_run: Vec<&'static str>,
    optional_passes_run: u64,
}

/// What a function pass works on. Its body is out of the module for as long as this lives.
pub(crate) struct Function<'u, 'a> {
    pub unit: &'u mut Unit<'a>,
    pub global: Global,
    pub body: Body,
    pub is_kernel: bool,
    pub math: Math,
    /// The edges as a pass last saw them. Most passes change none.
    pub edges: Edges,
}

impl<'a> Unit<'a> {
    pub(crate) fn new(
        module: Module,
        options: &'a Options,
        target: &'a Target,
        notes: &'a mut dyn FnMut(Note),
    ) -> Self {
        let mut callees = Callees::default();
        callees.update(&module);
        let layouts = Layouts::new(target.data_layout.clone());
        Unit {
            module,
            options,
            target,
            layouts,
            callees,
            expansion_budget: crate::legalize::MODULE_BUDGET,
            edges: SecondaryMap::new(),
            declared: FxHashMap::default(),
            notes,
            passes_run: Vec::new(),
            optional_passes_run: 0,
        }
    }

    /// Runs a module pass.
    pub(crate) fn run(&mut self, name: &'static str, pass: impl FnOnce(&mut Self) -> Result) -> Result {
        self.announce(name);
        self.apply(name, pass)
    }

    /// Runs a module pass that the code is right without, unless `-opt-bisect-limit` leaves it out.
    pub(crate) fn optimize(&mut self, name: &'static str, pass: impl FnOnce(&mut Self) -> Result) -> Result {
        if self.admit_optional(name) { self.apply(name, pass) } else { Ok(()) }
    }

    fn apply(&mut self, name: &'static str, pass: impl FnOnce(&mut Self) -> Result) -> Result {
        pass(self)?;
        self.declared.clear();
        self.after_pass(name, None)
    }

    /// Says that `pass` starts, so that a crash can be laid at its door.
    pub(crate) fn announce(&mut self, pass: &'static str) {
        (self.notes)(Note::BeforePass { pass, is_optional: false });
    }

    fn admit_optional(&mut self, pass: &'static str) -> bool {
        let runs = self.options.optional_passes.is_none_or(|limit| self.optional_passes_run < limit);
        if runs {
            self.optional_passes_run += 1;
            (self.notes)(Note::BeforePass { pass, is_optional: true });
        }
        runs
    }

    /// Runs `passes` on each defined function, also on those that they add.
    pub(crate) fn for_each_function(&mut self, mut passes: impl FnMut(&mut Function<'_, 'a>) -> Result) -> Result {
        let mut is_kernel = cranelift_entity::EntitySet::new();
        self.module.kernels().into_iter().for_each(|kernel| _ = is_kernel.insert(kernel));
        let mut position = 0;
        while let Some(&global) = self.module.order.get(position) {
            position += 1;
            let Some(signature) = self.module.globals[global].signature() else { continue };
            let Some(body) = self.module.bodies[global].take() else { continue };
            let math = Math::new(self.options, &self.module.cx, self.module.cx.signature(signature).function);
            let mut function = Function {
                unit: self,
                global,
                body,
                is_kernel: is_kernel.contains(global),
                math,
                edges: Edges::default(),
            };
            passes(&mut function)?;
            let Function { body, edges, .. } = function;
            if body.order.len() > 1 {
                self.edges[global] = edges;
            }
            self.module.bodies[global] = Some(body);
        }
        Ok(())
    }

    /// Refuses a pass to print that never ran, since its name is most likely misspelt.
    pub(crate) fn check_printed_passes(&self) -> Result {
        match self.options.print_after.iter().find(|name| *name != "all" && !self.passes_run.contains(&name.as_str())) {
            Some(name) => {
                Err(Error::options(format!("no pass `{name}` ran; these did: {}", self.passes_run.join(", "))))
            }
            None => Ok(()),
        }
    }

    /// Tells the user of something that does not stop the compilation.
    pub(crate) fn warn(&mut self, place: Place, message: String) {
        (self.notes)(Note::Warning { message, place: (place.line != 0).then_some(place) });
    }

    /// The signature and address of `llvm.NAME` for these types. A name outside `nvvm.` gets the types as a suffix.
    pub(crate) fn declare(&mut self, name: &'static str, result: Type, params: &[Type]) -> (Signature, Const) {
        let key = (name, result, SmallVec::from_slice(params));
        if let Some(&found) = self.declared.get(&key) {
            return found;
        }
        let mut full_name = format!("llvm.{name}");
        if !name.starts_with("nvvm.") {
            [result].iter().chain(params).for_each(|&ty| self.mangle(ty, &mut full_name));
        }
        let global = self.module.declare_function(&full_name, result, params);
        self.callees.update(&self.module);
        let ty = self.module.cx.function_type(result, params, false);
        let signature = self.module.cx.intern_signature(warpsmith_ir::SignatureData::new(ty));
        *self.declared.entry(key).or_insert((signature, self.module.address_of(global)))
    }

    fn mangle(&self, ty: Type, name: &mut String) {
        let cx = &self.module.cx;
        name.push('.');
        if let Some((_, len)) = cx.as_vector(ty) {
            _ = write!(name, "v{len}");
        }
        _ = match *cx.kind(cx.scalar_type(ty)) {
            TypeKind::Int(bits) => write!(name, "i{bits}"),
            TypeKind::Float(warpsmith_ir::FloatKind::BFloat) => write!(name, "bf16"),
            TypeKind::Float(kind) => write!(name, "f{}", kind.bits()),
            TypeKind::Pointer { space, .. } => write!(name, "p{space}"),
            TypeKind::Void => write!(name, "void"),
            _ => write!(name, "{ty}"),
        };
    }

    fn after_pass(&mut self, pass: &'static str, function: Option<(Global, &Body)>) -> Result {
        let module = &self.module;
        self.callees.update(module);
        if !self.options.print_after.is_empty() && !self.passes_run.contains(&pass) {
            self.passes_run.push(pass);
        }
        if self.options.print_after.iter().any(|wanted| wanted == pass || wanted == "all") {
            let ir = function.map_or_else(|| module.to_string(), |(global, body)| listing(module, global, body));
            (self.notes)(Note::AfterPass { pass, ir });
        }
        let checked = match function {
            _ if !self.options.verify_each => Ok(()),
            Some((global, body)) => warpsmith_ir::verify_body(module, global, body),
            None => warpsmith_ir::verify(module),
        };
        checked.map_err(|error| Error::internal(error.place, format!("after the pass `{pass}`: {}", error.message)))
    }
}

/// One function as text, without its attributes.
fn listing(module: &Module, global: Global, body: &Body) -> String {
    let names = module.body_text(body);
    let param = |(index, param): (u32, &Parameter)| {
        format!("{} {}", module.cx.type_text(param.ty), names.value(Value::Param(index)))
    };
    let params: Vec<String> = (0..).zip(&body.params).map(param).collect();
    let mut text = format!("@{}({}) {{\n", module.name(global), params.join(", "));
    for &block in &body.order {
        _ = writeln!(text, "{}:", names.block(block).trim_start_matches('%'));
        body[block].insts.iter().for_each(|&inst| _ = writeln!(text, "  {}", names.inst(inst)));
    }
    text + "}\n"
}

impl Function<'_, '_> {
    /// Runs a function pass.
    pub(crate) fn run(&mut self, name: &'static str, pass: impl FnOnce(&mut Self) -> Result) -> Result {
        self.unit.announce(name);
        self.apply(name, pass)
    }

    /// As [`Unit::optimize`], for a function pass.
    pub(crate) fn optimize(&mut self, name: &'static str, pass: impl FnOnce(&mut Self) -> Result) -> Result {
        if self.unit.admit_optional(name) { self.apply(name, pass) } else { Ok(()) }
    }

    fn apply(&mut self, name: &'static str, pass: impl FnOnce(&mut Self) -> Result) -> Result {
        pass(self)?;
        self.unit.after_pass(name, Some((self.global, &self.body)))
    }

    /// A builder at the end of `block`.
    pub(crate) fn builder(&mut self, block: warpsmith_ir::Block) -> Builder<'_> {
        Builder::new(&mut self.unit.module.cx, &mut self.body, block)
    }

    /// The type of `value`.
    pub(crate) fn type_of(&self, value: Value) -> Type {
        self.body.type_of(&self.unit.module.cx, value)
    }

    /// The signature and address of `builtin`, for a call with these arguments.
    pub(crate) fn declare(&mut self, builtin: Builtin, result: Type, arguments: &[Value]) -> (Signature, Const) {
        let params: SmallVec<[Type; 4]> = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        self.unit.declare(builtin.name(), result, &params)
    }
}
