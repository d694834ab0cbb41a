//! Constants, with the constant expressions of every release.

use super::lexer::{Kind, unescape};
use super::{Mode, Name, Parsed, Parser, error, numbers};
use crate::spelling::NUMBERED_BLOCK;
use crate::{BinaryOp, CastOp, Const, ConstKind, InlineAsm, Op, Type, TypeKind, Value};

impl Parser<'_> {
    pub(super) fn typed_constant(&mut self) -> Parsed<Const> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    /// A constant of type `ty`.
    pub(super) fn constant(&mut self, ty: Type) -> Parsed<Const> {
        let token = self.lexer.token;
        let kind = match token.kind {
            Kind::Int if self.module.cx.int_bits(ty).is_some() => {
                self.advance();
                return Ok(self.module.cx.int(ty, token.number.into()));
            }
            Kind::Int | Kind::Number => return self.number(ty),
            Kind::Global | Kind::GlobalNumber if self.module.cx.pointer_space(ty).is_some() => {
                ConstKind::Global(self.global_reference(Some(ty))?)
            }
            Kind::Mark(b'[' | b'{' | b'<') => self.nested(|this| this.aggregate(ty))?,
            Kind::Word => return self.nested(|this| this.keyword_constant(ty)),
            _ => return self.expected_value(ty),
        };
        Ok(self.module.cx.intern_const(ty, kind))
    }

    #[cold]
    fn expected_value<T>(&self, ty: Type) -> Parsed<T> {
        self.expected(&format!("a value of type {}", self.show_type(ty)))
    }

    fn number(&mut self, ty: Type) -> Parsed<Const> {
        let text = self.lexer.spelling();
        let constant = match *self.module.cx.kind(ty) {
            TypeKind::Int(bits) => numbers::integer(text, bits).map(|value| self.module.cx.big_int(ty, &value)),
            TypeKind::Float(kind) => {
                let payload = self.nan_payload()?;
                numbers::float(text, payload, kind).map(|literal| {
                    self.module.spelling.float_bits |= literal.is_new;
                    self.module.cx.float(ty, literal.bits)
                })
            }
            _ => None,
        };
        let Some(constant) = constant else { return self.expected_value(ty) };
        self.advance();
        Ok(constant)
    }

    /// Reads the number in `+nan(0x1)`, and stops on the closing bracket.
    fn nan_payload(&mut self) -> Parsed<Option<u128>> {
        if !(self.lexer.touches(b'(') && self.lexer.spelling().ends_with("nan")) {
            return Ok(None);
        }
        self.advance();
        self.advance();
        let digits = self.expect_kind(Kind::Number, "the payload of a NaN")?.text.trim_start_matches("0x");
        match u128::from_str_radix(digits, 16) {
            Ok(payload) if self.at(b')') => Ok(Some(payload)),
            _ => self.expected("a payload in hex and `)`"),
        }
    }

    fn keyword_constant(&mut self, ty: Type) -> Parsed<Const> {
        let cx = &mut self.module.cx;
        let has_values =
            !matches!(cx.kind(ty), TypeKind::Void | TypeKind::Label | TypeKind::Metadata | TypeKind::Function(_));
        let constant = match self.lexer.token.text {
            "true" if ty == Type::I1 => cx.int(ty, 1),
            "false" if ty == Type::I1 => cx.int(ty, 0),
            "null" if cx.pointer_space(ty).is_some() => cx.zero(ty),
            "none" if ty == Type::TOKEN => cx.zero(ty),
            "zeroinitializer" if has_values => cx.zero(ty),
            "undef" if has_values => cx.undef(ty),
            "poison" if has_values => {
                self.saw_poison = true;
                cx.poison(ty)
            }
            word if matches!(word.get(..3), Some("f0x" | "u0x" | "s0x")) => return self.number(ty),
            _ => {
                let kind = self.composed_constant(ty)?;
                return Ok(self.module.cx.intern_const(ty, kind));
            }
        };
        self.advance();
        Ok(constant)
    }

    fn composed_constant(&mut self, ty: Type) -> Parsed<ConstKind> {
        let is_pointer = self.module.cx.pointer_space(ty).is_some();
        Ok(match self.word() {
            "c" => self.bytes(ty)?,
            "splat" if self.module.cx.as_vector(ty).is_some() => {
                self.advance();
                self.module.spelling.spelt_out_splats = false;
                ConstKind::Splat(self.parenthesized(|this| this.member(ty, 0))?)
            }
            "blockaddress" if is_pointer => {
                self.advance();
                self.parenthesized(Self::block_address)?
            }
            "dso_local_equivalent" | "no_cfi" => {
                ConstKind::Wrapped { keyword: self.take_symbol(), operands: [self.constant(ty)?].into() }
            }
            "ptrauth" if is_pointer => {
                ConstKind::Wrapped { keyword: self.take_symbol(), operands: self.operand_list()?.into() }
            }
            _ => {
                let place = self.place();
                let Some((found, kind)) = self.expression()? else { return self.expected_value(ty) };
                if found != ty {
                    return self.mismatch("this expression", found, ty, place);
                }
                kind
            }
        })
    }

    fn bytes(&mut self, ty: Type) -> Parsed<ConstKind> {
        self.advance();
        let token = self.expect_kind(Kind::String, "a string")?;
        let bytes = unescape(token.text);
        let found = self.module.cx.array_type(Type::I8, bytes.len() as u64);
        if found == ty {
            Ok(ConstKind::Bytes(bytes.into()))
        } else {
            self.mismatch("this string", found, ty, token.place)
        }
    }

    fn aggregate(&mut self, ty: Type) -> Parsed<ConstKind> {
        let (open, close): (&[u8], &[u8]) = match self.module.cx.kind(ty) {
            TypeKind::Array { .. } => (b"[", b"]"),
            TypeKind::Vector { scalable: false, .. } => (b"<", b">"),
            TypeKind::Struct(data) if data.packed => (b"<{", b"}>"),
            TypeKind::Struct(_) => (b"{", b"}"),
            _ => return self.expected_value(ty),
        };
        let place = self.place();
        open.iter().try_for_each(|&mark| self.expect(mark))?;
        let mut members = Vec::new();
        self.list(close[0], |this| this.member(ty, members.len() as u64).map(|member| members.push(member)))?;
        close[1..].iter().try_for_each(|&mark| self.expect(mark))?;
        let wanted = self.module.cx.member_count(ty);
        if members.len() as u64 != wanted {
            return error(place, format!("{} has {wanted} members, not {}", self.show_type(ty), members.len()));
        }
        Ok(ConstKind::Aggregate(members.into()))
    }

    fn member(&mut self, whole: Type, index: u64) -> Parsed<Const> {
        let place = self.place();
        let ty = self.ty()?;
        match self.module.cx.member_type(whole, index) {
            Some(wanted) if wanted != ty => self.mismatch("this member", ty, wanted, place),
            _ => self.constant(ty),
        }
    }

    fn block_address(&mut self) -> Parsed<ConstKind> {
        let function = self.global_reference(None)?;
        self.expect(b',')?;
        let block = match self.local_name("a block")? {
            Name::Text(name) => name,
            Name::Number(number) if self.mode.keep_block_numbers => {
                self.module.cx.symbol(&format!("{NUMBERED_BLOCK}{number}"))
            }
            Name::Number(_) => return self.restart(Mode { keep_block_numbers: true, ..self.mode }),
        };
        Ok(ConstKind::BlockAddress { function, block })
    }

    fn operand_list(&mut self) -> Parsed<Vec<Const>> {
        self.expect(b'(')?;
        self.collect(b')', Self::expression_operand)
    }

    /// An operand with its type, or an index of `extractvalue`, which has none.
    fn expression_operand(&mut self) -> Parsed<Const> {
        if self.kind() == Kind::Int {
            return self.member_index();
        }
        if self.word() != "inrange" {
            return self.typed_constant();
        }
        let keyword = self.take_symbol();
        let index = self.typed_constant()?;
        let ty = self.module.cx.constant(index).ty;
        Ok(self.module.cx.intern_const(ty, ConstKind::Wrapped { keyword, operands: [index].into() }))
    }

    /// A constant expression and its type, if one starts here.
    pub(super) fn expression(&mut self) -> Parsed<Option<(Type, ConstKind)>> {
        let (word, place) = (self.word(), self.place());
        if word == "getelementptr" {
            return self.address_expression().map(Some);
        }
        if let Some(cast) = self.eat_keyword(CastOp::from_name) {
            let flags = self.flags();
            return self.parenthesized(|this| {
                let operands = [this.typed_constant()?].into();
                this.expect_word("to")?;
                Ok(Some((this.ty()?, ConstKind::Expr { op: Op::Cast(cast), flags, operands })))
            });
        }
        let op = match word {
            "icmp" | "fcmp" => None,
            _ => match BinaryOp::from_name(word).map(Op::Binary).or_else(|| plain_operation(word)) {
                None => return Ok(None),
                op => op,
            },
        };
        self.advance();
        let flags = self.flags();
        let op = op.map_or_else(|| self.comparison(word), Ok)?;
        let operands = self.operand_list()?;
        let values: Vec<Value> = operands.iter().map(|&operand| operand.into()).collect();
        let types: Vec<Type> = operands.iter().map(|&operand| self.module.cx.constant(operand).ty).collect();
        Ok(Some((
            self.result_type(op, &values, &types, place)?,
            ConstKind::Expr { op, flags, operands: operands.into() },
        )))
    }

    fn address_expression(&mut self) -> Parsed<(Type, ConstKind)> {
        let place = self.place();
        self.advance();
        let flags = self.flags();
        let range = if self.eat_word("inrange") { Some(self.keyword_with_tokens("inrange")?) } else { None };
        self.expect(b'(')?;
        let (source, pointer) = self.accessed_type()?;
        let mut operands = vec![self.constant(pointer)?];
        while self.eat(b',') {
            operands.push(self.expression_operand()?);
        }
        self.expect(b')')?;
        let indices: Vec<_> =
            operands[1..].iter().map(|&index| (self.module.cx.constant(index).ty, index.into())).collect();
        let ty = self.address_type(source, pointer, &indices, place)?;
        let kind = ConstKind::Expr { op: Op::GetElementPtr { source }, flags, operands: operands.into() };
        Ok(match range {
            Some(keyword) => {
                (ty, ConstKind::Wrapped { keyword, operands: [self.module.cx.intern_const(ty, kind)].into() })
            }
            None => (ty, kind),
        })
    }

    /// `asm sideeffect "text", "constraints"`
    pub(super) fn inline_asm(&mut self) -> Parsed<InlineAsm> {
        self.advance();
        let side_effects = self.eat_word("sideeffect");
        self.scratch.clear();
        while matches!(self.word(), "alignstack" | "inteldialect" | "unwind") {
            self.gather_token();
        }
        let keywords = self.module.cx.symbol(&self.scratch);
        let text = self.string()?;
        self.expect(b',')?;
        Ok(InlineAsm { text, constraints: self.string()?, side_effects, keywords })
    }
}

/// The operations that are a keyword, flags, and operands that each have their type.
pub(super) fn plain_operation(word: &str) -> Option<Op> {
    Some(match word {
        "select" => Op::Select,
        "fneg" => Op::FNeg,
        "freeze" => Op::Freeze,
        "extractelement" => Op::ExtractElement,
        "insertelement" => Op::InsertElement,
        "shufflevector" => Op::ShuffleVector,
        "extractvalue" => Op::ExtractValue,
        "insertvalue" => Op::InsertValue,
        _ => return None,
    })
}
