//! What calls, intrinsics and inline PTX do with their arguments.

use std::sync::LazyLock;

use regex::Regex;
use warpsmith_ir::{ConstKind, Global, InlineAsm, InstData, Type, Value};

use super::{Pointer, Scope, Uses, Walk};
use crate::derive::handles::Handle;

/// An operand of inline PTX that stands in brackets, and so is an address.
static BRACKETED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[\s*\$\{?(\d+)").expect("the pattern is valid"));
/// An instruction on a texture or a surface, with the operand that is its handle, and perhaps that of a sampler.
static ON_IMAGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b((?:tex|tld4|txq|suld|sust|sured|suq)\.[\w.]+)[^;\[]*\[\s*\$\{?(\d+)[:\w]*\}?\s*(?:,\s*\$\{?(\d+)[^,\]]*,)?")
        .expect("the pattern is valid")
});

impl Walk<'_> {
    pub(super) fn call(&mut self, scope: Scope<'_>, data: &InstData) -> Option<Pointer> {
        let module = self.module;
        let arguments = data.arguments(&module.cx);
        let Value::Const(callee) = data.operands[0] else { return None };
        if let ConstKind::InlineAsm(snippet) = module.cx.constant(callee).kind {
            return self.inline_ptx(scope, snippet, arguments, data.ty);
        }
        let callee = module.global_behind_casts(callee)?;
        let Some(body) = &module.bodies[callee] else { return self.intrinsic(scope, callee, arguments, data.ty) };
        for (position, &argument) in arguments.iter().enumerate().take(body.params.len()) {
            let parameter = self.local(callee, Value::Param(position as u32));
            let argument = self.value(scope, argument);
            self.unify(Some(parameter), argument);
        }
        Some(self.global(callee))
    }

    fn intrinsic(&mut self, scope: Scope<'_>, callee: Global, arguments: &[Value], result: Type) -> Option<Pointer> {
        let (cx, name) = (&self.module.cx, self.module.name(callee));
        if let Some((register, axis)) = name.split_once(".read.").and_then(|(_, rest)| rest.rsplit_once('.')) {
            self.note_register(register.trim_start_matches("ptx.sreg."), axis);
            return None;
        }
        let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        match *arguments {
            [.., variable] if is(&["llvm.nvvm.texsurf.handle"]) => self.value(scope, variable),
            [handle, ref rest @ ..] if let Some(used) = name.strip_prefix("llvm.nvvm.").and_then(Handle::used_by) => {
                let has_sampler = is(&["llvm.nvvm.tex.", "llvm.nvvm.tld4."]) && !name.contains(".unified.");
                self.note_handles(scope, (handle, used), rest.first().copied().filter(|_| has_sampler));
                None
            }
            [to, from, size, ..] if is(&["llvm.memcpy", "llvm.memmove"]) => {
                self.mark(scope, size, Uses::INDEX);
                let [to, from] = [to, from].map(|address| self.mark(scope, address, Uses::ADDRESS));
                self.unify(to, from).and(None)
            }
            [address, ..] if is(&["llvm.nvvm.ldg.", "llvm.nvvm.ldu.", "llvm.masked.load", "llvm.nvvm.atomic."]) => {
                self.access(scope, address, result)
            }
            [_, value, ..] if is(&["llvm.nvvm.shfl.sync."]) && !cx.is_aggregate(result) => self.value(scope, value),
            [address, ..] if cx.pointer_space(result).is_some() && is(&["llvm."]) => self.value(scope, address),
            _ => {
                let result = self.usage.graph.fresh();
                for &argument in arguments {
                    let is_pointer = cx.pointer_space(scope.body.type_of(cx, argument)).is_some();
                    let source = self.mark(scope, argument, if is_pointer { Uses::ADDRESS } else { Uses::empty() });
                    self.usage.graph.facts_mut(result).sources.extend(source.map(|it| it.node));
                }
                Some(result)
            }
        }
    }

    /// A handle is the address of its texels.
    fn note_handles(&mut self, scope: Scope<'_>, image: (Value, Handle), sampler: Option<Value>) {
        for (value, used) in std::iter::once(image).chain(sampler.map(|sampler| (sampler, Handle::Sampler))) {
            if let Some(pointer) = self.mark(scope, value, Uses::ADDRESS) {
                let facts = self.usage.graph.facts_mut(pointer);
                facts.handle = Some(used.and(facts.handle));
            }
        }
    }

    fn note_register(&mut self, register: &str, axis: &str) {
        let axes = match register {
            "tid" => &mut self.usage.thread_axes,
            "ctaid" => &mut self.usage.block_axes,
            _ => return,
        };
        if let Some(axis) = ["x", "y", "z"].iter().position(|&it| it == axis) {
            axes[axis] = true;
        }
    }

    /// A snippet with one address is taken to load its results from there, or else to store its other operands.
    fn inline_ptx(
        &mut self,
        scope: Scope<'_>,
        snippet: InlineAsm,
        arguments: &[Value],
        result: Type,
    ) -> Option<Pointer> {
        let cx = &self.module.cx;
        let text = cx.text(snippet.text);
        for (register, axis) in ["tid", "ctaid"].into_iter().flat_map(|it| ["x", "y", "z"].map(|axis| (it, axis))) {
            if text.contains(&format!("%{register}.{axis}")) {
                self.note_register(register, axis);
            }
        }
        // Outputs are numbered first.
        let outputs = cx.text(snippet.constraints).split(',').filter(|it| it.starts_with('=')).count();
        let operand = |number: &str| arguments.get(number.parse::<usize>().ok()?.checked_sub(outputs)?).copied();
        if ON_IMAGE.is_match(text) {
            for found in ON_IMAGE.captures_iter(text) {
                let Some(image) = operand(&found[2]).zip(Handle::used_by(&found[1])) else { continue };
                self.note_handles(scope, image, found.get(3).and_then(|number| operand(number.as_str())));
            }
            return None;
        }
        let mut addresses: Vec<Value> = BRACKETED.captures_iter(text).filter_map(|it| operand(&it[1])).collect();
        addresses.dedup();
        let marked: Vec<_> = addresses.iter().filter_map(|&it| self.mark(scope, it, Uses::ADDRESS)).collect();
        let [address] = marked[..] else { return None };
        if result != Type::VOID {
            let loaded = self.held_at(address, result);
            if text.contains("atom.") || text.contains(".acquire") {
                self.usage.graph.facts_mut(loaded).uses |= Uses::SYNCHRONISES;
            }
            return Some(loaded);
        }
        let mut next = address;
        for &argument in arguments.iter().filter(|it| !addresses.contains(it)) {
            let ty = scope.body.type_of(cx, argument);
            if ty != Type::I1 {
                let field = self.held_at(next, ty);
                let stored = self.value(scope, argument);
                self.unify(Some(field), stored);
                next = next.plus(self.layouts.size(cx, ty) as i64);
            }
        }
        None
    }
}
