//! Variables, aliases, functions and attributes as text.

use rustc_hash::FxHashSet;

use super::names::{LocalName, LocalNames};
use super::types::write_ellipsis;
use super::{Scope, Writer};
use crate::attribute_names::{Position, qualifier_position};
use crate::{
    Attribute, AttributeValue, Attributes, CallingConvention, Const, ConstKind, Function, Global, GlobalData,
    GlobalKind, Linkage, SignatureData, Type, Variable,
};

impl Writer<'_> {
    pub(super) fn globals(&mut self) {
        let module = self.module;
        let undeclared: FxHashSet<Global> = module.spelling.undeclared.iter().copied().collect();
        let mut last = None;
        for &global in module.order.iter().filter(|global| !undeclared.contains(global)) {
            let data = &module.globals[global];
            // Variables stand together, and so do declarations. Each definition stands alone.
            let paragraph = (data.signature().is_some(), module.bodies[global].as_ref().map(|_| global));
            self.put_if(last.replace(paragraph).is_some_and(|last| last != paragraph), "\n");
            if data.signature().is_none() {
                self.global_name(global);
                self.put(" =");
            }
            match &data.kind {
                GlobalKind::Variable(variable) => self.variable(data, variable),
                GlobalKind::Function(function) => self.function(global, function),
                GlobalKind::Alias { value_type, target } => self.alias(data, " alias", *value_type, *target),
                GlobalKind::IFunc { value_type, resolver } => self.alias(data, " ifunc", *value_type, *resolver),
            }
            self.put("\n");
        }
    }

    fn linkage(&mut self, linkage: Linkage) -> &mut Self {
        if linkage == Linkage::External { self } else { self.put(" ").put(linkage.name()) }
    }

    fn qualifiers(&mut self, before: &str, data: &GlobalData, position: Position) -> &mut Self {
        for qualifier in self.cx.attributes(data.qualifiers) {
            if qualifier_position(self.cx.text(qualifier.key)).unwrap_or(Position::AfterLinkage) == position {
                self.put(before).attribute(qualifier, false);
            }
        }
        self
    }

    /// The section, comdat and alignment, each after `before`.
    fn properties(&mut self, before: &str, data: &GlobalData) {
        if let Some(section) = data.section {
            self.put(before).put("section ").string(section);
        }
        self.qualifiers(before, data, Position::Late);
        if let Some(comdat) = data.comdat {
            self.comdats.insert(comdat);
            self.put(before).put("comdat");
            if self.module.spelling.bare_comdats {
                self.name(" $", comdat);
            } else if comdat != data.name {
                self.name("($", comdat).put(")");
            }
        }
        if let Some(align) = data.align {
            self.put(before).put("align ").number(align.bytes());
        }
        self.qualifiers(before, data, Position::Last);
    }

    fn variable(&mut self, data: &GlobalData, variable: &Variable) {
        self.linkage(data.linkage)
            .put_if(variable.initializer.is_none() && data.linkage == Linkage::External, " external");
        self.qualifiers(" ", data, Position::AfterLinkage);
        if self.module.spelling.space_before_unnamed_addr {
            self.address_space(data.pointer_type).qualifiers(" ", data, Position::Address);
        } else {
            self.qualifiers(" ", data, Position::Address).address_space(data.pointer_type);
        }
        self.put_if(variable.externally_initialized, " externally_initialized");
        self.put(if variable.is_constant { " constant " } else { " global " }).ty(variable.value_type);
        if let Some(initializer) = variable.initializer {
            self.put(" ").constant(initializer);
        }
        self.properties(", ", data);
        self.attachments(", ", data.attachments);
        self.function_attributes(variable.attributes);
    }

    fn alias(&mut self, data: &GlobalData, keyword: &str, value_type: Type, target: Const) {
        let spelling = &self.module.spelling;
        let (before, after) = match spelling.linkage_after_alias {
            true => (Linkage::External, data.linkage),
            false => (data.linkage, Linkage::External),
        };
        self.linkage(before).qualifiers(" ", data, Position::AfterLinkage).qualifiers(" ", data, Position::Address);
        self.put(keyword).linkage(after).put(" ");
        if !spelling.implicit_alias_types {
            self.ty(value_type).put(", ");
        }
        match self.cx.constant(target).kind {
            ConstKind::Expr { .. } => self.constant(target),
            _ => self.typed_constant(target),
        }
        self.properties(", ", data);
        self.attachments(", ", data.attachments);
    }

    fn function(&mut self, global: Global, function: &Function) {
        let (module, data) = (self.module, &self.module.globals[global]);
        let scope = module.bodies[global].as_ref().map(|body| Scope { body, names: LocalNames::new(self.cx, body) });
        let signature = self.cx.signature(function.signature);
        self.function = Some(global);
        self.put(if scope.is_some() { "define" } else { "declare" });
        if scope.is_none() {
            self.attachments(" ", data.attachments);
        }
        self.linkage(data.linkage).qualifiers(" ", data, Position::AfterLinkage).convention_and_result(signature);
        self.prototype(global, signature, scope.as_ref());
        self.qualifiers(" ", data, Position::Address)
            .address_space(data.pointer_type)
            .function_attributes(signature.function);
        self.properties(" ", data);
        for &(keyword, constant) in &function.data {
            if !(module.spelling.implicit_types && self.cx.text(keyword) == "personality") {
                self.put(" ").symbol(keyword).put(" ").typed_constant(constant);
            }
        }
        if let Some(scope) = scope {
            self.attachments(" ", data.attachments);
            self.put(" {\n").blocks(&scope);
            self.put("}");
        }
    }

    fn prototype(&mut self, global: Global, signature: &SignatureData, scope: Option<&Scope>) {
        let Some(ty) = self.cx.as_function(signature.ty) else { return };
        self.put(" ").ty(ty.result).put(" ").global_name(global);
        self.put("(").list(ty.params.iter().enumerate(), |this, (index, &param)| {
            this.ty(param).attributes(signature.param(index));
            match scope.and_then(|scope| scope.names.params.get(index)) {
                Some(LocalName::Number(_)) if this.module.spelling.implicit_numbers => {}
                Some(&name) => this.put(" ").local(name),
                None => {}
            }
        });
        write_ellipsis(&mut self.out, ty.variadic);
        self.put(")");
    }

    fn blocks(&mut self, scope: &Scope) {
        for (index, &block) in scope.body.order.iter().enumerate() {
            self.put_if(index > 0, "\n");
            match scope.names.blocks[block] {
                LocalName::Number(_) if index == 0 => {}
                LocalName::Number(number) if self.module.spelling.implicit_numbers => {
                    self.put("; <label>:").number(number).put("\n");
                }
                name => {
                    name.write(self.cx, &mut self.out);
                    self.put(":\n");
                }
            }
            for &inst in &scope.body[block].insts {
                self.put("  ").instruction(scope, inst);
                if let Some(location) = scope.body[inst].debug_location {
                    self.put(", !dbg ").metadata(location);
                }
                self.attachments(", ", scope.body[inst].attachments);
                self.put("\n");
            }
        }
    }

    /// The calling convention and the result's attributes, each after a space.
    pub(super) fn convention_and_result(&mut self, signature: &SignatureData) -> &mut Self {
        match signature.convention {
            CallingConvention::C => self,
            CallingConvention::PtxKernel => self.put(" ptx_kernel"),
            CallingConvention::PtxDevice => self.put(" ptx_device"),
            CallingConvention::Other(name) => self.put(" ").symbol(name),
        }
        .attributes(signature.result)
    }

    /// Each attribute, after a space.
    pub(super) fn attributes(&mut self, set: Attributes) -> &mut Self {
        self.cx.attributes(set).iter().for_each(|attribute| self.put(" ").attribute(attribute, false));
        self
    }

    pub(super) fn function_attributes(&mut self, set: Attributes) {
        if set == Attributes::EMPTY || self.is_excerpt {
            return;
        }
        if self.module.spelling.attribute_groups {
            let number = self.groups.insert_full(set).0;
            self.put(" #").number(number);
        } else {
            self.attributes(set);
        }
    }

    fn attribute(&mut self, attribute: &Attribute, in_group: bool) {
        let key = self.cx.text(attribute.key);
        if attribute.quoted {
            self.string(attribute.key)
        } else {
            self.put(key)
        };
        match attribute.value {
            AttributeValue::None => self,
            AttributeValue::Int(number) if in_group && key.starts_with("align") => self.put("=").number(number),
            AttributeValue::Int(number) if key == "align" => self.put(" ").number(number),
            AttributeValue::Int(number) => self.put("(").number(number).put(")"),
            AttributeValue::Type(ty) => self.put("(").ty(ty).put(")"),
            AttributeValue::Text(text) => self.put(if attribute.quoted { "=" } else { " " }).string(text),
            AttributeValue::Tokens(tokens) => self.put("(").symbol(tokens).put(")"),
        };
    }

    pub(super) fn attribute_groups(&mut self) {
        for (number, set) in std::mem::take(&mut self.groups).into_iter().enumerate() {
            self.put("attributes #").number(number).put(" = {");
            self.cx.attributes(set).iter().for_each(|attribute| self.put(" ").attribute(attribute, true));
            self.put(" }\n");
        }
    }
}
