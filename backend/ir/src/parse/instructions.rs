//! Instructions that compute, branch or unwind. Those on memory and the calls have modules of their own.

use smallvec::SmallVec;

use super::constants::plain_operation;
use super::lexer::Kind;
use super::{Parsed, Parser, error};
use crate::{
    BinaryOp, Block, CastOp, Const, Flags, FloatPredicate, GlobalKind, InstData, IntPredicate, Op, Place, TailCall,
    Type, Value,
};

pub(super) fn void(op: Op, operands: &[Value]) -> InstData {
    InstData::new(op, Type::VOID, operands)
}

impl Parser<'_> {
    pub(super) fn instruction(&mut self) -> Parsed<InstData> {
        if self.kind() == Kind::Record {
            return self.debug_record();
        }
        let (word, place) = (self.word(), self.place());
        let parse: fn(&mut Self) -> Parsed<InstData> = match word {
            "load" => Self::load,
            "store" => Self::store,
            "getelementptr" => Self::get_element_ptr,
            "alloca" => Self::alloca,
            "fence" => Self::fence,
            "cmpxchg" => Self::compare_exchange,
            "atomicrmw" => Self::read_modify_write,
            "call" => |this| this.call(TailCall::None),
            "tail" => |this| this.marked_call(TailCall::Tail),
            "musttail" => |this| this.marked_call(TailCall::MustTail),
            "notail" => |this| this.marked_call(TailCall::NoTail),
            "invoke" => Self::invoke,
            "callbr" => Self::call_branch,
            "icmp" => |this| this.compare("icmp"),
            "fcmp" => |this| this.compare("fcmp"),
            "phi" => Self::phi,
            "br" => Self::branch,
            "ret" => Self::ret,
            "switch" => Self::switch,
            "unreachable" => |_| Ok(void(Op::Unreachable, &[])),
            "indirectbr" => Self::indirect_branch,
            "va_arg" => Self::variable_argument,
            "resume" => |this| Ok(void(Op::Resume, &[this.typed_value()?.1])),
            "landingpad" => Self::landing_pad,
            "catchswitch" => Self::catch_switch,
            "catchpad" => |this| this.pad(Op::CatchPad),
            "cleanuppad" => |this| this.pad(Op::CleanupPad),
            "catchret" => Self::catch_return,
            "cleanupret" => Self::cleanup_return,
            _ => return self.computation(place),
        };
        self.advance();
        parse(self)
    }

    fn computation(&mut self, place: Place) -> Parsed<InstData> {
        if let Some(op) = self.eat_keyword(BinaryOp::from_name) {
            let flags = self.flags();
            let (ty, operands) = self.pair()?;
            return Ok(InstData::new(Op::Binary(op), ty, &operands).with_flags(flags));
        }
        if let Some(op) = self.eat_keyword(CastOp::from_name) {
            let flags = self.flags();
            let value = self.typed_value()?.1;
            self.expect_word("to")?;
            return Ok(InstData::new(Op::Cast(op), self.ty()?, &[value]).with_flags(flags));
        }
        let op = self.keyword(plain_operation, "an instruction")?;
        let flags = self.flags();
        let (mut types, mut values) = (SmallVec::<[Type; 4]>::new(), SmallVec::<[Value; 4]>::new());
        while values.is_empty() || self.more_operands() {
            let is_index = matches!((op, values.len()), (Op::ExtractValue, 1..) | (Op::InsertValue, 2..));
            let (ty, value) = if is_index { (Type::I32, self.member_index()?.into()) } else { self.typed_value()? };
            types.push(ty);
            values.push(value);
        }
        Ok(InstData::new(op, self.result_type(op, &values, &types, place)?, &values).with_flags(flags))
    }

    /// An index of `extractvalue` or `insertvalue`.
    pub(super) fn member_index(&mut self) -> Parsed<Const> {
        let index = self.unsigned::<u32>()?;
        Ok(self.module.cx.int(Type::I32, index.into()))
    }

    /// The type that a computation gives, where the text does not state it.
    pub(super) fn result_type(&mut self, op: Op, values: &[Value], types: &[Type], place: Place) -> Parsed<Type> {
        let cx = &mut self.module.cx;
        let result = match (op, types) {
            (Op::ICmp(_) | Op::FCmp(_), &[left, _]) => Some(cx.with_element(left, Type::I1)),
            (Op::Select, &[_, ty, _]) => Some(ty),
            (Op::ExtractElement, &[vector, _]) => cx.as_vector(vector).map(|(element, _)| element),
            (Op::ShuffleVector, &[left, _, mask]) => {
                cx.as_vector(left).map(|(element, _)| cx.with_element(mask, element))
            }
            (Op::ExtractValue, &[whole, _, ..]) => cx.nested_member_type(whole, &values[1..]),
            (Op::Binary(_), &[ty, _]) | (Op::FNeg | Op::Freeze, &[ty]) => Some(ty),
            (Op::InsertElement, &[ty, _, _]) | (Op::InsertValue, &[ty, _, _, ..]) => Some(ty),
            _ => None,
        };
        result.map_or_else(|| error(place, format!("these are not the operands of `{}`", op.name())), Ok)
    }

    /// The flags of any instruction. The verifier knows which of them each may have.
    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        while self.kind() == Kind::Word
            && let Some(flag) = self.eat_keyword(Flags::from_keyword)
        {
            flags |= flag;
        }
        if flags.contains(Flags::INBOUNDS) { flags - Flags::NUSW } else { flags }
    }

    /// `type left, right`
    fn pair(&mut self) -> Parsed<(Type, [Value; 2])> {
        let (ty, left) = self.typed_value()?;
        self.expect(b',')?;
        Ok((ty, [left, self.value(ty)?]))
    }

    /// The predicate after `icmp` or `fcmp`.
    pub(super) fn comparison(&mut self, keyword: &str) -> Parsed<Op> {
        if keyword == "icmp" {
            self.keyword(IntPredicate::from_name, "a comparison of integers").map(Op::ICmp)
        } else {
            self.keyword(FloatPredicate::from_name, "a comparison of floats").map(Op::FCmp)
        }
    }

    fn compare(&mut self, keyword: &str) -> Parsed<InstData> {
        let flags = self.flags();
        let op = self.comparison(keyword)?;
        let (ty, operands) = self.pair()?;
        Ok(InstData::new(op, self.module.cx.with_element(ty, Type::I1), &operands).with_flags(flags))
    }

    fn phi(&mut self) -> Parsed<InstData> {
        let flags = self.flags();
        let mut data = InstData::new(Op::Phi, self.ty()?, &[]).with_flags(flags);
        while if data.operands.is_empty() { self.at(b'[') } else { self.more_operands() } {
            self.expect(b'[')?;
            data.operands.push(self.value(data.ty)?);
            self.expect(b',')?;
            data.blocks.push(self.block_reference()?);
            self.expect(b']')?;
        }
        Ok(data)
    }

    fn branch(&mut self) -> Parsed<InstData> {
        if self.word() == "label" {
            return Ok(void(Op::Br, &[]).with_blocks(&[self.label()?]));
        }
        let mut data = void(Op::CondBr, &[self.typed_value()?.1]);
        for _ in 0..2 {
            self.expect(b',')?;
            data.blocks.push(self.label()?);
        }
        Ok(data)
    }

    fn ret(&mut self) -> Parsed<InstData> {
        Ok(match self.ty()? {
            Type::VOID => void(Op::Ret, &[]),
            ty => void(Op::Ret, &[self.value(ty)?]),
        })
    }

    fn switch(&mut self) -> Parsed<InstData> {
        let mut data = void(Op::Switch, &[self.typed_value()?.1]);
        self.expect(b',')?;
        data.blocks.push(self.label()?);
        self.expect(b'[')?;
        while !self.eat(b']') {
            data.operands.push(self.typed_constant()?.into());
            self.expect(b',')?;
            data.blocks.push(self.label()?);
        }
        Ok(data)
    }

    /// `[label %a, label %b]`
    pub(super) fn label_list(&mut self) -> Parsed<Vec<Block>> {
        self.expect(b'[')?;
        self.collect(b']', Self::label)
    }

    fn indirect_branch(&mut self) -> Parsed<InstData> {
        let address = self.typed_value()?.1;
        self.expect(b',')?;
        Ok(void(Op::IndirectBr, &[address]).with_blocks(&self.label_list()?))
    }

    fn variable_argument(&mut self) -> Parsed<InstData> {
        let list = self.typed_value()?.1;
        self.expect(b',')?;
        Ok(InstData::new(Op::VaArg, self.ty()?, &[list]))
    }

    fn landing_pad(&mut self) -> Parsed<InstData> {
        let mut data = InstData::new(Op::LandingPad, self.ty()?, &[]);
        if self.word() == "personality" {
            // Up to LLVM 3.6, each landing pad named the function's personality.
            self.module.spelling.implicit_types = true;
            let personality = (self.take_symbol(), self.typed_constant()?);
            if let Some(global) = self.locals.function
                && let GlobalKind::Function(function) = &mut self.module.globals[global].kind
                && !function.data.contains(&personality)
            {
                function.data.push(personality);
            }
        }
        data.flags.set(Flags::CLEANUP, self.eat_word("cleanup"));
        while self.eat_word("catch") || self.eat_word("filter") {
            data.operands.push(self.typed_constant()?.into());
        }
        Ok(data)
    }

    fn token_after(&mut self, keyword: &str) -> Parsed<Value> {
        self.expect_word(keyword)?;
        self.value(Type::TOKEN)
    }

    /// `unwind label %block` or `unwind to caller`
    fn unwind_target(&mut self) -> Parsed<Option<Block>> {
        self.expect_word("unwind")?;
        if self.eat_word("to") { self.expect_word("caller").map(|()| None) } else { self.label().map(Some) }
    }

    fn catch_switch(&mut self) -> Parsed<InstData> {
        let parent = self.token_after("within")?;
        let mut blocks = self.label_list()?;
        let unwind = self.unwind_target()?;
        blocks.extend(unwind);
        Ok(InstData::new(Op::CatchSwitch { unwinds: unwind.is_some() }, Type::TOKEN, &[parent]).with_blocks(&blocks))
    }

    fn pad(&mut self, op: Op) -> Parsed<InstData> {
        let mut data = InstData::new(op, Type::TOKEN, &[self.token_after("within")?]);
        self.expect(b'[')?;
        data.operands.extend(self.collect(b']', |this| Ok(this.typed_value()?.1))?);
        Ok(data)
    }

    fn catch_return(&mut self) -> Parsed<InstData> {
        let pad = self.token_after("from")?;
        self.expect_word("to")?;
        Ok(void(Op::CatchRet, &[pad]).with_blocks(&[self.label()?]))
    }

    fn cleanup_return(&mut self) -> Parsed<InstData> {
        let pad = self.token_after("from")?;
        Ok(void(Op::CleanupRet, &[pad]).with_blocks(self.unwind_target()?.as_slice()))
    }

    /// `#dbg_value(…)`
    fn debug_record(&mut self) -> Parsed<InstData> {
        let Some(kind) = self.lexer.token.text.strip_prefix("dbg_") else { return self.expected("an instruction") };
        let kind = self.module.cx.symbol(kind);
        self.advance();
        self.expect(b'(')?;
        let place = self.place();
        let listed = self.argument_list()?;
        let Ok(list) = listed.as_ref().map(|values| u16::try_from(values.len())).transpose() else {
            return error(place, "this list has more than 65535 values");
        };
        let mut data = void(Op::DebugRecord { kind, list }, listed.as_deref().unwrap_or_default());
        if list.is_some() {
            self.expect(b',')?;
        }
        self.list(b')', |this| this.metadata_operand().map(|operand| data.operands.push(operand)))?;
        Ok(data)
    }
}
