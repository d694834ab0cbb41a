//! A parsed module with its symbols, from which any number of launches run.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use warpsmith_launch::{BufferKey, Covered, FloatLog, Launch, LaunchError, Outcome, RunOptions};
use warpsmith_machine::{Addressing, Checks, Profile, Site, execute, in_any_layout};
use warpsmith_ptx::{
    Directive, Function, FunctionKind, Item, Linkage, Module, ParseError, Space, Statement, Target, Variable, Version,
};

use crate::code::{Action, Code};
use crate::decode;
use crate::run::{Emulator, confirm};
use crate::taint::{Junk, Latitude, Tracker};

/// Whether a `mul` and an `add` that name no rounding are fused. PTX leaves this to ptxas, so both can happen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Contraction {
    /// Each is rounded.
    #[default]
    Separate,
    /// An `f32` or `f64` sum takes the exact value of a product from earlier in its basic block.
    Fused,
}

/// A function or a variable that outlives a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SymbolId(pub(crate) u32);

/// Where a symbol is in the module.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Home {
    item: usize,
    /// For a variable that is declared in a function.
    statement: Option<usize>,
}

#[derive(Clone, Copy)]
pub(crate) enum Symbol<'a> {
    Function(&'a Function),
    Variable(&'a Variable),
}

/// What the module says of the meaning of instructions.
#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    pub(crate) addressing: Addressing,
    /// The number in the name of the target.
    pub(crate) sm: u32,
    /// `map_f64_to_f32`
    pub(crate) doubles_are_floats: bool,
}

impl Dialect {
    /// sm_1x, where `f32` has no subnormal numbers and `mad.f32` is not fused.
    pub(crate) fn is_first_generation(self) -> bool {
        self.sm < 20
    }

    /// Before sm_70, lanes that synchronise must do so at one instruction (ISA 9.7.9.6 and 9.7.13.1).
    pub(crate) fn converges(self) -> bool {
        self.sm < 70
    }
}

/// A PTX module that is ready to run. Each function is decoded once, when a launch first needs it.
pub struct Program {
    module: Module,
    pub(crate) dialect: Dialect,
    homes: Vec<Home>,
    by_name: FxHashMap<Box<str>, SymbolId>,
    in_functions: FxHashMap<Home, SymbolId>,
    /// By symbol, and by [`Contraction`].
    code: Vec<[OnceLock<Box<Code>>; 2]>,
}

impl Program {
    /// Parses PTX.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        warpsmith_ptx::parse(text).map(Self::new)
    }

    fn new(module: Module) -> Self {
        let has = |wanted: fn(&str) -> bool| module.target.iter().any(|word| wanted(word));
        let dialect = Dialect {
            addressing: addressing(&module),
            sm: module
                .target
                .iter()
                .find_map(|word| word.parse::<Target>().ok())
                .map_or(u32::MAX, |target| target.sm.into()),
            doubles_are_floats: has(|word| word == "map_f64_to_f32"),
        };
        let (by_name, in_functions) = Default::default();
        let mut program = Self { module, dialect, homes: Vec::new(), by_name, in_functions, code: Vec::new() };
        program.find_symbols();
        program.code.resize_with(program.homes.len(), Default::default);
        program
    }

    /// A definition takes the place of the declarations of its name.
    fn find_symbols(&mut self) {
        let mut add = |item, statement| {
            self.homes.push(Home { item, statement });
            SymbolId(self.homes.len() as u32 - 1)
        };
        for (index, item) in self.module.items.iter().enumerate() {
            let (name, is_defined, body) = match item {
                Item::Function(function) => (&function.name, function.body.is_some(), function.body.as_ref()),
                Item::Variable(variable) => (&variable.name, variable.linkage != Some(Linkage::Extern), None),
                _ => continue,
            };
            if is_defined || !self.by_name.contains_key(name.as_str()) {
                self.by_name.insert(name.as_str().into(), add(index, None));
            }
            for (position, statement) in body.iter().flat_map(|body| body.statements.iter().enumerate()) {
                if let Statement::Variable(variable) = statement
                    && !matches!(variable.space, Space::Reg | Space::Local | Space::Param)
                {
                    self.in_functions
                        .insert(Home { item: index, statement: Some(position) }, add(index, Some(position)));
                }
            }
        }
        for item in &self.module.items {
            if let Item::Alias(alias) = item
                && let Some(&target) = self.by_name.get(alias.target.as_str())
            {
                self.by_name.insert(alias.name.as_str().into(), target);
            }
        }
    }

    /// The module as it was parsed.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The width of its generic addresses, in bits.
    pub fn address_bits(&self) -> u32 {
        8 * self.dialect.addressing.bytes() as u32
    }

    /// Whether the module has a function or a variable of this name.
    pub fn has_symbol(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// `function`, and all that its code and the code of what it calls name.
    fn reached_from(&self, function: SymbolId) -> Vec<SymbolId> {
        let mut pending = vec![function];
        let mut seen = std::collections::HashSet::new();
        let mut reached = Vec::new();
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                reached.push(id);
                pending.extend(self.code(id, Contraction::Separate).into_iter().flat_map(|code| &code.symbols));
            }
        }
        reached
    }

    /// The variables that the code of `function`, and of what it calls, names.
    pub fn variables_of(&self, function: &str) -> Vec<&str> {
        let name = |id| match self.symbol(id) {
            Symbol::Variable(variable) => Some(variable.name.as_str()),
            Symbol::Function(_) => None,
        };
        self.find(function).into_iter().flat_map(|id| self.reached_from(id)).filter_map(name).collect()
    }

    /// Whether the launch's kernel, or what it calls, reads a register that says when or where a thread runs, such as `%clock`.
    pub fn reads_clock(&self, launch: &Launch) -> Result<bool, LaunchError> {
        let reached = self.reached_from(self.kernel(launch)?);
        Ok(reached.into_iter().filter_map(|id| self.code(id, Contraction::Separate)).any(|code| code.facts.reads_clock))
    }

    /// The names of the kernels that the module defines.
    pub fn kernels(&self) -> impl Iterator<Item = &str> {
        self.module.functions().filter(|function| is_kernel(function)).map(|function| function.name.as_str())
    }

    /// The line of each instruction that would end a run as not modelled, and what the run would say.
    pub fn not_modelled(&self) -> impl Iterator<Item = (u32, &str)> {
        let functions = (0..self.homes.len() as u32).filter_map(|id| self.code(SymbolId(id), Contraction::Separate));
        functions.flat_map(|code| &code.ops).filter_map(|op| match &op.action {
            Action::NotModelled(what) => Some((self.line(op.site), &**what)),
            _ => None,
        })
    }

    /// Runs `launch`, with no contraction. The error is a launch that is beyond the limits or does not fit the kernel;
    /// a fault, or an instruction that is not modelled, is how the [`Outcome`] ends.
    pub fn run(&self, launch: &Launch, options: &RunOptions) -> Result<Outcome, LaunchError> {
        self.run_with(launch, options, Contraction::Separate)
    }

    /// As [`Program::run`], with a choice of contraction.
    pub fn run_with(
        &self,
        launch: &Launch,
        options: &RunOptions,
        contraction: Contraction,
    ) -> Result<Outcome, LaunchError> {
        self.run_covering(launch, options, contraction, None)
    }

    /// As [`Program::run_with`], and adds the instructions that ran to `covered`.
    pub fn run_covering(
        &self,
        launch: &Launch,
        options: &RunOptions,
        contraction: Contraction,
        mut covered: Option<&mut Covered>,
    ) -> Result<Outcome, LaunchError> {
        let kernel = self.kernel(launch)?;
        in_any_layout(|fragments| {
            let emulator_with = |junk| {
                let mut emulator = Emulator::new(self, kernel, contraction, None);
                emulator.junk = junk;
                emulator.fragments = fragments;
                emulator
            };
            let mut emulator = emulator_with(Junk::USUAL);
            let mut outcome = self.execute(&mut emulator, launch, options)?;
            if let Some(covered) = covered.take() {
                emulator.record(covered);
            }
            confirm(&mut outcome, emulator.suspicions(), options, |options, junk| {
                self.execute(&mut emulator_with(junk), launch, options).ok()
            });
            Ok(outcome)
        })
    }

    /// Runs `launch` again, with zeros in all that is unset.
    pub fn run_on_zeros(&self, launch: &Launch, options: &RunOptions, contraction: Contraction) -> Option<Outcome> {
        let mut emulator = Emulator::new(self, self.kernel(launch).ok()?, contraction, None);
        emulator.junk = Junk::Bytes(0);
        self.execute(&mut emulator, launch, options).ok()
    }

    /// Runs `launch` slowly, and says in the outcome's allowances which bits PTX leaves open or undefined. Also gives the
    /// first such value that steered a thread, after which any bit may differ.
    pub fn run_open(
        &self,
        launch: &Launch,
        options: &RunOptions,
        contraction: Contraction,
        latitude: Latitude,
    ) -> Result<(Outcome, Option<String>), LaunchError> {
        let (kernel, mut steering) = (self.kernel(launch)?, None);
        let outcome = in_any_layout(|fragments| {
            let mut emulator = Emulator::new(self, kernel, contraction, None);
            (emulator.latitude, emulator.fragments) = (Some(latitude), fragments);
            let outcome = self.execute(&mut emulator, launch, options)?;
            steering = steering.take().or(emulator.suspicions().steering.map(|steering| steering.to_string()));
            Ok(outcome)
        })?;
        Ok((outcome, steering))
    }

    /// Runs `launch` again, more slowly, and gives the sums and the approximate instructions that it computes.
    pub fn float_log(&self, launch: &Launch, options: &RunOptions, contraction: Contraction) -> Option<FloatLog> {
        let mut emulator = Emulator::new(self, self.kernel(launch).ok()?, contraction, None);
        emulator.floats = Some(FloatLog::default());
        self.execute(&mut emulator, launch, options).ok()?;
        emulator.floats
    }

    /// Runs `launch` again, and gives the line of the instruction that computed what the thread `options.trace` last
    /// stored to byte `offset` of `buffer`. Copies are seen through: moves, parameters, and that thread's stack.
    pub fn origin(
        &self,
        launch: &Launch,
        options: &RunOptions,
        contraction: Contraction,
        buffer: &BufferKey,
        offset: usize,
    ) -> Option<u32> {
        let mut emulator = Emulator::new(self, self.kernel(launch).ok()?, contraction, Some((buffer, offset)));
        self.execute(&mut emulator, launch, options).ok()?;
        emulator.origin().map(|site| self.line(site))
    }

    fn execute(
        &self,
        emulator: &mut Emulator<'_>,
        launch: &Launch,
        options: &RunOptions,
    ) -> Result<Outcome, LaunchError> {
        let checks = Checks { races: true, divergent_barriers: true, ..Checks::NONE };
        let profile = Profile {
            addressing: self.dialect.addressing,
            checks,
            cluster: self.required_cluster(emulator.kernel),
            fragments: emulator.fragments,
            fresh_tag: Tracker::UNSET_BYTE,
            fresh_byte: emulator.junk.byte(),
        };
        execute(emulator, launch, options, profile)
    }

    fn required_cluster(&self, kernel: SymbolId) -> Option<[u32; 3]> {
        let Symbol::Function(function) = self.symbol(kernel) else { return None };
        function.directives.iter().find_map(|directive| match directive {
            Directive::Numbers(name, sizes) if name == "reqnctapercluster" => {
                Some([0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |&size| size.min(u32::MAX.into()) as u32)))
            }
            _ => None,
        })
    }

    /// A site is a function's symbol and the position of a statement in its body.
    pub(crate) fn line(&self, site: Site) -> u32 {
        let symbol = ((site.function as usize) < self.homes.len()).then(|| self.symbol(SymbolId(site.function)));
        let Some(Symbol::Function(function)) = symbol else { return 0 };
        match function.body.as_ref().and_then(|body| body.statements.get(site.index as usize)) {
            Some(Statement::Instruction(instruction)) => instruction.line,
            _ => function.line,
        }
    }

    fn kernel(&self, launch: &Launch) -> Result<SymbolId, LaunchError> {
        let named =
            |name: &str| self.find(name).filter(|&id| matches!(self.symbol(id), Symbol::Function(it) if is_kernel(it)));
        if let Some(kernel) = launch.kernel.as_deref().and_then(named) {
            return Ok(kernel);
        }
        let kernels: Vec<&str> = self.kernels().collect();
        let name = kernels[launch.pick_kernel(&kernels)?];
        named(name).ok_or_else(|| LaunchError::Mismatch(format!("the module defines `{name}` twice")))
    }

    pub(crate) fn find(&self, name: &str) -> Option<SymbolId> {
        self.by_name.get(name).copied()
    }

    /// The variable that statement number `statement` of `function` declares.
    pub(crate) fn find_within(&self, function: SymbolId, statement: usize) -> Option<SymbolId> {
        self.in_functions.get(&Home { statement: Some(statement), ..self.homes[function.0 as usize] }).copied()
    }

    pub(crate) fn symbol(&self, id: SymbolId) -> Symbol<'_> {
        let Home { item, statement } = self.homes[id.0 as usize];
        match (&self.module.items[item], statement) {
            (Item::Variable(variable), _) => Symbol::Variable(variable),
            (Item::Function(Function { body: Some(body), .. }), Some(position))
                if let Statement::Variable(variable) = &body.statements[position] =>
            {
                Symbol::Variable(variable)
            }
            (Item::Function(function), _) => Symbol::Function(function),
            _ => unreachable!("only variables and functions are made symbols"),
        }
    }

    /// `None` unless `id` is a function with a body.
    pub(crate) fn code(&self, id: SymbolId, contraction: Contraction) -> Option<&Code> {
        let Symbol::Function(function @ Function { body: Some(body), .. }) = self.symbol(id) else { return None };
        let decoded = || Box::new(decode::function(self, id, function, body, contraction));
        Some(self.code[id.0 as usize][contraction as usize].get_or_init(decoded))
    }
}

/// With no `.address_size` the ISA says 32 bits, but ptxas takes 64. Only PTX from before the directive keeps 32.
fn addressing(module: &Module) -> Addressing {
    match module.address_size {
        Some(32) => Addressing::Narrow,
        None if module.version < Version::new(2, 3) => Addressing::Narrow,
        _ => Addressing::Wide,
    }
}

fn is_kernel(function: &Function) -> bool {
    function.kind == FunctionKind::Entry && function.body.is_some()
}
