//! Which globals are in use, and taking out the others.

use cranelift_entity::SecondaryMap;

use crate::{Const, ConstKind, Context, Global, GlobalKind, Linkage, MetaData, Module};

/// The globals that some roots reach, through code and initializers. Metadata keeps nothing in use.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    used: SecondaryMap<Global, bool>,
    walked: SecondaryMap<Const, bool>,
    pending: Vec<Global>,
}

impl Usage {
    /// All that `roots` reach.
    pub fn new(module: &Module, roots: impl IntoIterator<Item = Global>) -> Self {
        let mut usage = Usage::default();
        roots.into_iter().for_each(|root| usage.add(root));
        while let Some(global) = usage.take_pending() {
            usage.walk(module, global);
        }
        usage
    }

    /// Whether `global` is a root, or is reached from one.
    pub fn contains(&self, global: Global) -> bool {
        self.used[global]
    }

    pub(crate) fn add(&mut self, global: Global) {
        if !std::mem::replace(&mut self.used[global], true) {
            self.pending.push(global);
        }
    }

    /// A global in use that has yet to be walked.
    pub(crate) fn take_pending(&mut self) -> Option<Global> {
        self.pending.pop()
    }

    pub(crate) fn walk(&mut self, module: &Module, global: Global) {
        let code = module.bodies[global].iter().flat_map(|body| body.all_insts().flat_map(|inst| &body[inst].operands));
        let constants = module.globals[global].kind.constants().chain(code.filter_map(|operand| operand.as_const()));
        constants.for_each(|constant| self.walk_constant(&module.cx, constant));
    }

    fn walk_constant(&mut self, cx: &Context, constant: Const) {
        if std::mem::replace(&mut self.walked[constant], true) {
            return;
        }
        match &cx.constant(constant).kind {
            ConstKind::Global(global) | ConstKind::BlockAddress { function: global, .. } => self.add(*global),
            kind => kind.operands().iter().for_each(|&operand| self.walk_constant(cx, operand)),
        }
    }
}

fn mentions(cx: &Context, constant: Const, is_gone: &impl Fn(Global) -> bool) -> bool {
    match &cx.constant(constant).kind {
        ConstKind::Global(global) | ConstKind::BlockAddress { function: global, .. } => is_gone(*global),
        kind => kind.operands().iter().any(|&operand| mentions(cx, operand, is_gone)),
    }
}

impl Module {
    /// Takes away the body or initializer of `global`, and all that only a definition may have.
    pub fn make_declaration(&mut self, global: Global) {
        let data = &mut self.globals[global];
        match &mut data.kind {
            GlobalKind::Variable(variable) => variable.initializer = None,
            GlobalKind::Function(function) => function.data.clear(),
            GlobalKind::Alias { .. } | GlobalKind::IFunc { .. } => return,
        }
        (data.linkage, data.comdat, data.attachments) = (Linkage::External, None, Default::default());
        self.bodies[global] = None;
    }

    /// Keeps only `roots` and what they use: one kernel, say. The annotations of the rest go with them.
    pub fn keep_only(&mut self, roots: impl IntoIterator<Item = Global>) {
        let usage = Usage::new(self, roots);
        self.remove_globals(|global| !usage.contains(global));
    }

    /// As [`Module::retain_globals`], but metadata may name what goes.
    pub fn remove_globals(&mut self, is_gone: impl Fn(Global) -> bool) {
        let Module { cx, metadata, named_metadata, .. } = self;
        for list in named_metadata.iter_mut().filter(|list| cx.text(list.name) == "nvvm.annotations") {
            list.nodes.retain(|&node| match metadata[node].items().first() {
                Some(&Some(subject)) => !matches!(metadata[subject], MetaData::Const(it) if mentions(cx, it, &is_gone)),
                _ => true,
            });
        }
        for data in metadata.values_mut() {
            if let MetaData::Const(constant) = data
                && mentions(cx, *constant, &is_gone)
            {
                *constant = cx.zero(cx.constant(*constant).ty);
            }
        }
        self.retain_globals(|global| !is_gone(global));
    }
}
