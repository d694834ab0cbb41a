//! The rules of variables, aliases and the headers of functions.

use super::{Checked, Verifier, fault, require};
use crate::{
    CallingConvention, Const, ConstKind, Function, Global, GlobalData, GlobalKind, Linkage, Symbol, Type, TypeKind,
    Variable,
};

impl Verifier<'_> {
    pub(super) fn expect_in_module(&mut self, global: Global) -> Checked {
        let module = self.module;
        let stands = match module.globals.get(global).map(|data| data.name) {
            None => false,
            Some(Symbol::EMPTY) => {
                if self.standing.is_empty() {
                    self.standing.extend(&module.order);
                }
                self.standing.contains(&global)
            }
            Some(name) => module.by_name.get(&name) == Some(&global),
        };
        require(stands, "a global is no longer in the module, or another has its name")
    }

    /// Checks a use of `global` as a value.
    pub(super) fn expect_addressable(&mut self, global: Global) -> Checked {
        self.expect_in_module(global)?;
        require(!self.module.is_intrinsic(global), "an intrinsic can only be called")
    }

    pub(super) fn global(&mut self, global: Global) -> Checked {
        let data = &self.module.globals[global];
        self.expect_in_module(global)?;
        self.expect_pointer(data.pointer_type)?;
        let is_defined = self.module.is_defined(global);
        match data.linkage {
            Linkage::External => {}
            Linkage::ExternWeak => require(!is_defined, "a definition cannot be `extern_weak`")?,
            _ => require(is_defined, "a declaration must be `external` or `extern_weak`")?,
        }
        let is_limited = ["hidden", "protected", "dllimport", "dllexport"]
            .iter()
            .any(|key| self.cx.has_attribute(data.qualifiers, key));
        require(
            !(is_limited && data.linkage.is_local()) || self.module.spelling.implicit_types,
            "a local global must have the default visibility",
        )?;
        if let Some(comdat) = data.comdat {
            require(is_defined && data.linkage != Linkage::AvailableExternally, "a declaration cannot be in a comdat")?;
            if self.comdats.is_empty() {
                self.comdats.extend(self.module.comdats.iter().map(|entry| entry.0));
            }
            require(self.comdats.contains(&comdat), "the comdat is not defined")?;
        }
        require(
            data.as_variable().is_some() || !matches!(data.linkage, Linkage::Common | Linkage::Appending),
            "only a variable can be `common` or `appending`",
        )?;
        match &data.kind {
            GlobalKind::Variable(variable) => self.variable(data, variable),
            GlobalKind::Function(function) => self.function(global, function, is_defined),
            GlobalKind::Alias { target, .. } | GlobalKind::IFunc { resolver: target, .. } => {
                self.expect_type("the target", self.cx.constant(*target).ty, data.pointer_type)?;
                self.constant(*target).and_then(|()| self.alias_target(global, *target))
            }
        }
    }

    fn variable(&mut self, data: &GlobalData, variable: &Variable) -> Checked {
        let kind = self.cx.kind(variable.value_type);
        let has_values = !matches!(
            kind,
            TypeKind::Void | TypeKind::Label | TypeKind::Metadata | TypeKind::Token | TypeKind::Function(_)
        );
        require(has_values, "a variable cannot have this type")?;
        let is_array = matches!(kind, TypeKind::Array { .. });
        require(is_array || data.linkage != Linkage::Appending, "only an array can be `appending`")?;
        let Some(initializer) = variable.initializer else { return Ok(()) };
        let value = self.cx.constant(initializer);
        self.expect_sized(variable.value_type)?;
        self.expect_type("the initializer", value.ty, variable.value_type)?;
        self.constant(initializer)?;
        if data.linkage == Linkage::Common {
            require(
                self.cx.is_zero(initializer) && !variable.is_constant && data.comdat.is_none(),
                "a `common` variable must start as zero, and be neither constant nor in a comdat",
            )?;
        }
        match self.cx.text(data.name) {
            "llvm.used" | "llvm.compiler.used" => {
                let is_list = data.linkage == Linkage::Appending && self.lists_named_globals(&value.kind);
                require(is_list, "this must be an `appending` array of named globals")
            }
            "llvm.global_ctors" | "llvm.global_dtors" => {
                require(data.linkage == Linkage::Appending, "this must be an `appending` array")
            }
            _ => Ok(()),
        }
    }

    fn lists_named_globals(&self, list: &ConstKind) -> bool {
        let module = self.module;
        let is_named =
            |&member: &Const| module.global_behind_casts(member).is_some_and(|it| !module.name(it).is_empty());
        matches!(list, ConstKind::Aggregate(members) if !members.is_empty() && members.iter().all(is_named))
    }

    fn function(&mut self, global: Global, function: &Function, is_defined: bool) -> Checked {
        let (cx, signature) = (self.cx, self.cx.signature(function.signature));
        let Some(ty) = cx.as_function(signature.ty) else { return fault("a function must have a function's type") };
        if !self.signatures[function.signature] {
            self.signature_attributes(signature, ty.result, &ty.params)?;
            self.signatures[function.signature] = !ty.variadic;
        }
        if self.module.is_intrinsic(global) {
            require(!is_defined, "an intrinsic cannot be defined")?;
        } else {
            let is_special = |ty: &Type| matches!(*ty, Type::METADATA | Type::TOKEN | Type::LABEL);
            require(
                !ty.params.iter().chain([&ty.result]).any(is_special),
                "only an intrinsic takes metadata or tokens",
            )?;
            require(
                !signature.params.iter().any(|&set| cx.has_attribute(set, "immarg")),
                "only an intrinsic has `immarg`",
            )?;
        }
        require(!(ty.variadic && signature.convention == CallingConvention::PtxKernel), "a kernel cannot be variadic")?;
        let has = |key| cx.has_attribute(signature.function, key);
        require(!has("optnone") || has("noinline"), "`optnone` needs `noinline`")?;
        for &(keyword, constant) in &function.data {
            require(is_defined || cx.text(keyword) != "personality", "a declaration cannot have a personality")?;
            self.constant(constant)?;
        }
        self.function_attachments(global, is_defined)
    }

    /// Follows an alias to a definition. Each alias is followed once.
    fn alias_target(&mut self, alias: Global, target: Const) -> Checked {
        let module = self.module;
        let mut path = rustc_hash::FxHashSet::from_iter([alias]);
        let mut pending = vec![target];
        while let Some(constant) = pending.pop() {
            let kind = &self.cx.constant(constant).kind;
            require(
                constant != target || matches!(kind, ConstKind::Global(_) | ConstKind::Expr { .. }),
                "an alias must be of a global",
            )?;
            pending.extend(kind.operands().first());
            let &ConstKind::Global(global) = kind else { continue };
            require(module.is_defined(global), "an alias must be of a definition")?;
            if let GlobalKind::Alias { target, .. } = module.globals[global].kind
                && !self.aliases.contains(&global)
            {
                require(path.insert(global), "aliases must not form a cycle")?;
                pending.push(target);
            }
        }
        self.aliases.extend(path);
        Ok(())
    }
}
