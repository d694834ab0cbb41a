//! `call`, `invoke` and `callbr`.

use super::lexer::{Kind, Lexer};
use super::{Name, Parsed, Parser};
use crate::spelling::ARGUMENT_LIST;
use crate::{
    Attributes, ConstKind, InlineAsm, InstData, MetaData, Op, Place, Signature, SignatureData, TailCall, Type, Value,
};

/// A callee that waits for its type, which only the arguments after it tell.
enum Callee<'a> {
    Global(Name),
    Local(Name),
    Asm(InlineAsm),
    /// Where any other constant starts.
    Constant(Lexer<'a>),
}

/// What a call says before its arguments.
struct Head<'a> {
    /// With the type as it is written, which is mostly that of the result.
    signature: SignatureData,
    space: u32,
    callee: Callee<'a>,
    place: Place,
}

/// A call of a global. A module makes the same few again and again, and their heads need not be read twice.
#[derive(Clone, Copy)]
pub(super) struct EarlierCall {
    signature: Signature,
    written: Type,
    space: u32,
    name: Name,
    callee: Value,
}

impl<'a> Parser<'a> {
    pub(super) fn marked_call(&mut self, tail: TailCall) -> Parsed<InstData> {
        self.expect_word("call")?;
        self.call(tail)
    }

    pub(super) fn call(&mut self, tail: TailCall) -> Parsed<InstData> {
        let flags = self.flags();
        Ok(self.call_site(|signature| Op::Call { signature, tail })?.with_flags(flags))
    }

    pub(super) fn invoke(&mut self) -> Parsed<InstData> {
        let mut data = self.call_site(|signature| Op::Invoke { signature })?;
        for keyword in ["to", "unwind"] {
            self.expect_word(keyword)?;
            data.blocks.push(self.label()?);
        }
        Ok(data)
    }

    pub(super) fn call_branch(&mut self) -> Parsed<InstData> {
        let mut data = self.call_site(|signature| Op::CallBr { signature })?;
        self.expect_word("to")?;
        data.blocks.push(self.label()?);
        data.blocks.extend(self.label_list()?);
        Ok(data)
    }

    fn call_site(&mut self, op: impl FnOnce(Signature) -> Op) -> Parsed<InstData> {
        let (start, text) = (self.place(), self.lexer.through_callee());
        let further = |bytes: usize| Place { column: start.column + bytes as u32, ..start };
        let earlier = text.and_then(|(text, _)| self.earlier_calls.get(text)).copied();
        let Head { mut signature, space, callee, place } = match text.zip(earlier) {
            Some(((text, sigil), earlier)) => {
                self.lexer.skip(text);
                self.head_of(earlier, further(sigil))
            }
            None => self.head()?,
        };
        let new_text = text.filter(|&(text, _)| earlier.is_none() && self.place() == further(text.len()));

        let (written, base) = (signature.ty, self.type_stack.len());
        let mut data = InstData::new(Op::Unreachable, Type::VOID, &[Value::Param(0)]);
        self.arguments(&mut signature, &mut data)?;
        let same = earlier.and_then(|earlier| Some((self.same_type_as(earlier, base)?, earlier.callee)));
        signature.ty = same.map_or_else(|| self.called_type(written, base), |(ty, _)| Ok(ty))?;
        self.type_stack.truncate(base);
        signature.function = self.function_attributes()?;
        if self.eat(b'[') {
            self.list(b']', |this| this.bundle(&mut signature, &mut data))?;
        }
        let name = if let Callee::Global(name) = callee { Some(name) } else { None };
        let pointer = self.pointer_to(signature.ty, space);
        let callee = same.map_or_else(|| self.resolve_callee(callee, pointer, place), |(_, callee)| Ok(callee))?;
        data.operands[0] = callee;
        data.ty = self.module.cx.as_function(signature.ty).map_or(Type::VOID, |function| function.result);
        let signature = self.module.cx.intern_signature(signature);
        data.op = op(signature);
        if let Some(((text, _), name)) = new_text.zip(name) {
            self.earlier_calls.insert(text, EarlierCall { signature, written, space, name, callee });
        }
        Ok(data)
    }

    fn head(&mut self) -> Parsed<Head<'a>> {
        let (convention, result) = (self.calling_convention()?, self.value_attributes()?);
        let space = self.address_space()?;
        let signature = SignatureData { convention, result, ..SignatureData::new(self.ty()?) };
        Ok(Head { signature, space, place: self.place(), callee: self.callee()? })
    }

    fn head_of(&self, call: EarlierCall, place: Place) -> Head<'a> {
        let &SignatureData { convention, result, .. } = self.module.cx.signature(call.signature);
        let signature = SignatureData { convention, result, ..SignatureData::new(call.written) };
        Head { signature, space: call.space, callee: Callee::Global(call.name), place }
    }

    /// The type of `call`, if its arguments had the types that are on the stack from `base`.
    fn same_type_as(&self, call: EarlierCall, base: usize) -> Option<Type> {
        let cx = &self.module.cx;
        let ty = cx.signature(call.signature).ty;
        // What a typed pointer means in the head depends on the text so far.
        (cx.pointee(call.written).is_none() && cx.as_function(ty)?.params.iter().eq(&self.type_stack[base..]))
            .then_some(ty)
    }

    /// `written` is the function's type, or its result's, or before LLVM 3.7 that of a pointer to it.
    fn called_type(&mut self, written: Type, base: usize) -> Parsed<Type> {
        let cx = &self.module.cx;
        let pointee = cx.pointee(written).and_then(|pointee| Some((pointee, cx.as_function(pointee)?)));
        let arguments = &self.type_stack[base..];
        Ok(match pointee {
            // A later release means by this a function that returns a pointer to a function.
            Some((pointee, function))
                if self.module.spelling.implicit_types
                    || (function.variadic && !self.saw_explicit_type && arguments.starts_with(&function.params)) =>
            {
                self.module.spelling.implicit_types = true;
                pointee
            }
            _ if cx.as_function(written).is_some() => written,
            _ => self.pop_function_type(written, base, false)?,
        })
    }

    fn callee(&mut self) -> Parsed<Callee<'a>> {
        Ok(match self.kind() {
            Kind::Global | Kind::GlobalNumber => Callee::Global(self.take_name()),
            Kind::Local | Kind::LocalNumber => Callee::Local(self.take_name()),
            Kind::Word if self.word() == "asm" => Callee::Asm(self.inline_asm()?),
            Kind::Word => {
                let start = self.lexer;
                if self.expression()?.is_none() {
                    while !self.at(b'(') && self.kind() != Kind::End {
                        self.advance();
                    }
                }
                Callee::Constant(start)
            }
            _ => return self.expected("a function to call"),
        })
    }

    fn resolve_callee(&mut self, callee: Callee<'a>, pointer: Type, place: Place) -> Parsed<Value> {
        let kind = match callee {
            Callee::Local(name) => return self.use_local(name, pointer, place),
            Callee::Global(name) => ConstKind::Global(self.use_global(name, Some(pointer), place)?),
            Callee::Asm(asm) => ConstKind::InlineAsm(asm),
            Callee::Constant(start) => {
                let after = std::mem::replace(&mut self.lexer, start);
                let constant = self.constant(pointer)?;
                if !self.at(b'(') {
                    return self.expected("`(`");
                }
                self.lexer = after;
                return Ok(constant.into());
            }
        };
        Ok(self.module.cx.intern_const(pointer, kind).into())
    }

    /// Leaves the arguments' types on the type stack.
    fn arguments(&mut self, signature: &mut SignatureData, data: &mut InstData) -> Parsed<()> {
        let mut listed = None;
        self.expect(b'(')?;
        self.list(b')', |this| {
            if this.ellipsis()? {
                return Ok(());
            }
            let ty = this.ty()?;
            this.type_stack.push(ty);
            let attributes = this.value_attributes()?;
            if attributes != Attributes::EMPTY {
                signature.params.resize(data.operands.len() - 1, Attributes::EMPTY);
                signature.params.push(attributes);
            }
            data.operands.push(if ty != Type::METADATA {
                this.value(ty)?
            } else if listed.is_none()
                && let Some(values) = this.argument_list()?
            {
                listed = Some(values);
                let kind = this.module.cx.symbol(&ARGUMENT_LIST[1..]);
                Value::Meta(this.leaf(MetaData::Record { distinct: false, kind, fields: Vec::new() }))
            } else {
                this.metadata_operand()?
            });
            Ok(())
        })?;
        if let Some(values) = listed {
            signature.bundles.push((self.module.cx.symbol(ARGUMENT_LIST), values.len() as u32));
            data.operands.extend(values);
        }
        Ok(())
    }

    /// `"tag"(operands)`
    fn bundle(&mut self, signature: &mut SignatureData, data: &mut InstData) -> Parsed<()> {
        let tag = self.string()?;
        self.expect(b'(')?;
        let operands = self.collect(b')', |this| match this.ty()? {
            Type::METADATA => this.metadata_operand(),
            ty => this.value(ty),
        })?;
        signature.bundles.push((tag, operands.len() as u32));
        data.operands.extend(operands);
        Ok(())
    }
}
