//! The traits of variables, initialisers and signatures.

use rustc_hash::FxHashSet;
use warpsmith_ir::{Attributes, CastOp, Const, ConstKind, Global, GlobalKind, Linkage, Op, Signature, Type, Value};

use super::Walk;
use super::names::{MOST_DEPTH, class};
use super::pointers::space_name;

/// How many variables the search for a cycle passes through.
const MOST_LINKS: usize = 256;

impl Walk<'_> {
    pub(super) fn global(&mut self, global: Global, is_kernel: bool) {
        let (module, cx) = (self.module, &self.module.cx);
        let data = &module.globals[global];
        self.line = data.place.line;
        if !matches!(data.linkage, Linkage::External | Linkage::Internal) {
            self.emit(true, &["linkage:", data.linkage.name()]);
        }
        match &data.kind {
            GlobalKind::Variable(variable) => {
                let space = cx.pointer_space(data.pointer_type).unwrap_or(0);
                self.emit(false, &["variable@", space_name(space)]);
                let is_data = |&value: &Const| !matches!(cx.constant(value).kind, ConstKind::Undef | ConstKind::Poison);
                if let Some(value) = variable.initializer.filter(is_data) {
                    self.initialiser(global, variable.value_type, value);
                }
            }
            GlobalKind::Function(function) => {
                if module.bodies[global].is_some() {
                    self.function(global, function.signature, is_kernel);
                    self.body(global);
                }
            }
            GlobalKind::Alias { .. } | GlobalKind::IFunc { .. } => self.emit(true, &["alias"]),
        }
    }

    fn initialiser(&mut self, global: Global, ty: Type, value: Const) {
        let cx = &self.module.cx;
        self.emit(true, &["init"]);
        if cx.is_aggregate(ty) || cx.as_vector(ty).is_some() {
            self.typed("init", "", ty, 0);
        } else {
            self.emit(true, &["init-scalar:", class(cx, ty)]);
        }
        self.constant("init", value, 0);
        if self.leads_to(value, global) {
            self.emit(true, &["init+cycle"]);
        }
    }

    /// The addresses and expressions in a constant.
    pub(super) fn constant(&mut self, subject: &str, value: Const, depth: usize) {
        let data = self.module.cx.constant(value);
        match data.kind {
            ConstKind::Global(global) if subject == "init" => {
                let is_function = self.module.globals[global].signature().is_some();
                self.emit(true, &["init+", if is_function { "function" } else { "address" }]);
            }
            ConstKind::Expr { op, .. } => {
                self.emit(subject == "init", &[subject, "+", op.name()]);
                if op == Op::Cast(CastOp::PtrToInt) {
                    self.emit(subject == "init", &[subject, "+ptrtoint.", class(&self.module.cx, data.ty)]);
                }
            }
            _ => {}
        }
        for &operand in data.kind.operands().iter().filter(|_| depth < 2 * MOST_DEPTH) {
            self.constant(subject, operand, depth + 1);
        }
    }

    /// Whether `start` holds the address of `goal`, or of a variable whose initialiser leads there.
    fn leads_to(&self, start: Const, goal: Global) -> bool {
        let (mut seen, mut pending, mut links) = (FxHashSet::default(), vec![start], 0);
        while let Some(value) = pending.pop() {
            match &self.module.cx.constant(value).kind {
                ConstKind::Global(global) if *global == goal => return true,
                _ if !seen.insert(value) => {}
                ConstKind::Global(_) if links == MOST_LINKS => return false,
                ConstKind::Global(global) => {
                    links += 1;
                    pending.extend(self.module.globals[*global].as_variable().and_then(|it| it.initializer));
                }
                kind => pending.extend(kind.operands()),
            }
        }
        false
    }

    fn function(&mut self, global: Global, signature: Signature, is_kernel: bool) {
        let (module, cx) = (self.module, &self.module.cx);
        let (signature, line) = (cx.signature(signature), self.line);
        let (Some(ty), Some(body)) = (cx.as_function(signature.ty), &module.bodies[global]) else { return };
        for attribute in cx.attributes(signature.function) {
            let key = cx.text(attribute.key);
            self.emit(!matches!(key, "noinline" | "nounwind" | "convergent"), &["attr:", key]);
        }
        if ty.variadic {
            self.emit(true, &["variadic"]);
        }
        self.typed("return", "", ty.result, 0);
        self.passing("return", signature.result, ty.result);

        // A parameter has no line of its own, so it takes that of its first use.
        let mut first_uses = vec![None; ty.params.len()];
        for inst in body.all_insts() {
            for operand in &body[inst].operands {
                if let Value::Param(at) = *operand
                    && let Some(first) = first_uses.get_mut(at as usize)
                {
                    first.get_or_insert(body[inst].place.line);
                }
            }
        }
        let subject = if is_kernel { "kernel-param" } else { "param" };
        for (index, &param) in ty.params.iter().enumerate() {
            self.line = first_uses[index].unwrap_or(line);
            self.typed(subject, "", param, 0);
            self.passing(subject, signature.param(index), param);
        }
    }

    fn passing(&mut self, subject: &str, attributes: Attributes, ty: Type) {
        let cx = &self.module.cx;
        for attribute in cx.attributes(attributes) {
            let key = cx.text(attribute.key);
            self.emit(key != "align", &[subject, "+", key]);
        }
        if let Some(copied) = cx.byval_type(attributes, ty) {
            self.typed("byval", "", copied, 0);
        }
    }
}
