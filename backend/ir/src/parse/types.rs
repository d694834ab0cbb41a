//! Types, and the choice between typed and opaque pointers.

use super::lexer::Kind;
use super::{Entry, Mode, Name, Parsed, Parser, Pointers, error};
use crate::{FloatKind, Place, Type, TypeKind};

impl Parser<'_> {
    /// Any type, `void` among them.
    pub(super) fn ty(&mut self) -> Parsed<Type> {
        let base = self.base_type()?;
        if self.at(b'*') || self.at(b'(') || self.word() == "addrspace" { self.type_suffixes(base) } else { Ok(base) }
    }

    fn base_type(&mut self) -> Parsed<Type> {
        let token = self.lexer.token;
        match token.kind {
            Kind::IntType => {
                let most = self.limits.integer_bits.min(1 << 23);
                if !(1..=i64::from(most)).contains(&token.number) {
                    return error(token.place, format!("an integer must have from 1 bit to the limit of {most}"));
                }
                self.advance();
                Ok(self.module.cx.int_type(token.number as u32))
            }
            Kind::Word => self.keyword_type(),
            Kind::Local | Kind::LocalNumber => {
                let name = self.take_name();
                Ok(self.named_type(name, token.place).item)
            }
            Kind::Mark(b'[' | b'<' | b'{') => self.nested(Self::compound_type),
            _ => self.expected("a type"),
        }
    }

    #[inline(never)]
    fn keyword_type(&mut self) -> Parsed<Type> {
        let cx = &mut self.module.cx;
        let ty = match self.lexer.token.text {
            "ptr" => return self.opaque_pointer(),
            "void" => Type::VOID,
            "float" => Type::FLOAT,
            "double" => Type::DOUBLE,
            "half" => Type::HALF,
            "bfloat" => Type::BFLOAT,
            "fp128" => Type::FP128,
            "label" => Type::LABEL,
            "metadata" => Type::METADATA,
            "token" => Type::TOKEN,
            "x86_fp80" => cx.intern_type(TypeKind::Float(FloatKind::X86Fp80)),
            "ppc_fp128" => cx.intern_type(TypeKind::Float(FloatKind::PpcFp128)),
            name @ ("x86_mmx" | "x86_amx") => {
                let name = cx.symbol(name);
                cx.intern_type(TypeKind::Other(name))
            }
            "target" => {
                self.advance();
                let text = self.keyword_with_tokens("target")?;
                return Ok(self.module.cx.intern_type(TypeKind::Other(text)));
            }
            _ => return self.expected("a type"),
        };
        self.advance();
        Ok(ty)
    }

    fn opaque_pointer(&mut self) -> Parsed<Type> {
        if self.mode.pointers == Pointers::Typed {
            return self.read_as_opaque(self.place(), "`ptr` cannot stand beside the syntax of LLVM 3");
        }
        self.mode.pointers = Pointers::Opaque;
        self.advance();
        let space = self.address_space()?;
        if self.at(b'*') {
            return error(self.place(), "`ptr*` is not a type; write `ptr`");
        }
        Ok(self.module.cx.pointer_type(space))
    }

    /// Starts again as a release that ignores pointees would, unless the syntax so far needs them.
    fn read_as_opaque<T>(&self, place: Place, otherwise: &str) -> Parsed<T> {
        if self.module.spelling.implicit_types {
            return error(place, otherwise);
        }
        self.restart(Mode { pointers: Pointers::Opaque, ..self.mode })
    }

    /// `addrspace(N)`, or nothing for 0.
    pub(super) fn address_space(&mut self) -> Parsed<u32> {
        if !self.eat_word("addrspace") {
            return Ok(0);
        }
        let place = self.place();
        match self.parenthesized(Self::space_number)? {
            space if space < 1 << 24 => Ok(space),
            _ => error(place, "an address space must fit in 24 bits"),
        }
    }

    /// A number, or the letter by which the data layout names the space of allocas, globals or programs.
    fn space_number(&mut self) -> Parsed<u32> {
        let letter = self.lexer.token.text;
        if !self.advance_if(self.kind() == Kind::String && matches!(letter, "A" | "G" | "P")) {
            return self.unsigned();
        }
        Ok(self.module.layout_space(letter))
    }

    #[inline(never)]
    fn type_suffixes(&mut self, mut ty: Type) -> Parsed<Type> {
        loop {
            let place = self.place();
            if self.eat(b'(') {
                ty = self.nested(|this| this.function_type(ty))?;
            } else if self.at(b'*') || self.word() == "addrspace" {
                let space = self.address_space()?;
                self.expect(b'*')?;
                if self.mode.pointers == Pointers::Unknown {
                    return self.restart(Mode { pointers: Pointers::Typed, ..self.mode });
                }
                if matches!(ty, Type::VOID | Type::LABEL | Type::METADATA | Type::TOKEN) {
                    return error(place, format!("there is no pointer to {}", self.show_type(ty)));
                }
                ty = self.pointer_to(ty, space);
            } else {
                return Ok(ty);
            }
        }
    }

    /// A pointer in the module's spelling.
    pub(super) fn pointer_to(&mut self, pointee: Type, space: u32) -> Type {
        match self.mode.pointers {
            Pointers::Typed => self.module.cx.intern_type(TypeKind::Pointer { space, pointee: Some(pointee) }),
            _ => self.module.cx.pointer_type(space),
        }
    }

    /// What a typed pointer, or a vector of them, points to.
    pub(super) fn pointee(&self, pointer: Type, place: Place) -> Parsed<Type> {
        match self.module.cx.pointee(self.module.cx.scalar_type(pointer)) {
            Some(pointee) => Ok(pointee),
            None => error(place, format!("expected a typed pointer, or a `,` after {}", self.show_type(pointer))),
        }
    }

    /// Sees to it that a typed `pointer` is used for what it points to.
    pub(super) fn check_pointee(&self, pointer: Type, used_as: Type, place: Place) -> Parsed<()> {
        if self.mode.pointers != Pointers::Typed {
            return Ok(());
        }
        match self.module.cx.pointee(self.module.cx.scalar_type(pointer)) {
            Some(pointee) if pointee != used_as => {
                let (pointer, used_as) = (self.show_type(pointer), self.show_type(used_as));
                self.read_as_opaque(place, &format!("{pointer} does not point to {used_as}"))
            }
            _ => Ok(()),
        }
    }

    /// Refuses `what`, which has the type `found` where `wanted` is written.
    #[cold]
    pub(super) fn mismatch<T>(&self, what: &str, found: Type, wanted: Type, place: Place) -> Parsed<T> {
        let message = format!("{what} has the type {}, not {}", self.show_type(found), self.show_type(wanted));
        if self.mode.pointers == Pointers::Typed { self.read_as_opaque(place, &message) } else { error(place, message) }
    }

    /// The limits on types are checked at the end, so only the outermost levels are safe to show before then.
    pub(super) fn show_type(&self, ty: Type) -> String {
        format!("`{}`", self.module.cx.type_summary(ty))
    }

    fn function_type(&mut self, result: Type) -> Parsed<Type> {
        let (base, mut variadic) = (self.type_stack.len(), false);
        self.list(b')', |this| {
            variadic = this.ellipsis()?;
            if !variadic {
                let param = this.ty()?;
                this.type_stack.push(param);
            }
            Ok(())
        })?;
        self.pop_function_type(result, base, variadic)
    }

    /// Takes the `...` that ends a list.
    pub(super) fn ellipsis(&mut self) -> Parsed<bool> {
        let found = self.advance_if(self.kind() == Kind::Ellipsis);
        if found && !self.at(b')') { self.expected("`)`") } else { Ok(found) }
    }

    /// The function whose parameters are on the type stack from `base` on.
    pub(super) fn pop_function_type(&mut self, result: Type, base: usize, variadic: bool) -> Parsed<Type> {
        let params = &self.type_stack[base..];
        self.module.cx.check_function_type(result, params).or_else(|message| error(self.place(), message))?;
        let ty = self.module.cx.function_type(result, params, variadic);
        self.type_stack.truncate(base);
        Ok(ty)
    }

    #[inline(never)]
    fn compound_type(&mut self) -> Parsed<Type> {
        if let Some((fields, packed)) = self.struct_body()? {
            return Ok(self.module.cx.struct_type(&fields, packed));
        }
        let place = self.place();
        if self.eat(b'[') {
            let len = self.unsigned()?;
            let element = self.element_type(b']')?;
            return Ok(self.module.cx.array_type(element, len));
        }
        self.advance();
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let len = self.unsigned()?;
        let element = self.element_type(b'>')?;
        if len == 0 || !self.module.cx.can_be_lane(element) {
            return error(place, "a vector must hold one or more integers, floats or pointers");
        }
        Ok(self.module.cx.intern_type(TypeKind::Vector { element, len, scalable }))
    }

    fn element_type(&mut self, close: u8) -> Parsed<Type> {
        self.expect_word("x")?;
        let element = self.member_type()?;
        self.expect(close)?;
        Ok(element)
    }

    fn member_type(&mut self) -> Parsed<Type> {
        let place = self.place();
        let ty = self.ty()?;
        if !self.module.cx.can_be_member(ty) {
            return error(place, format!("{} cannot be a member of another type", self.show_type(ty)));
        }
        Ok(ty)
    }

    /// `{…}` or `<{…}>`, if one stands here, and whether it is packed.
    fn struct_body(&mut self) -> Parsed<Option<(Vec<Type>, bool)>> {
        let packed = self.advance_if(self.at(b'<') && self.peek().kind == Kind::Mark(b'{'));
        if !self.eat(b'{') {
            return Ok(None);
        }
        let fields = self.collect(b'}', Self::member_type)?;
        if packed {
            self.expect(b'>')?;
        }
        Ok(Some((fields, packed)))
    }

    fn named_type(&mut self, name: Name, place: Place) -> &mut Entry<Type> {
        let cx = &mut self.module.cx;
        self.types.entry(name).or_insert_with(|| Entry {
            item: cx.new_named_struct(name.symbol()),
            defined: false,
            place,
        })
    }

    /// `%name = type …`
    pub(super) fn type_definition(&mut self) -> Parsed<()> {
        let place = self.place();
        let name = self.take_name();
        self.expect(b'=')?;
        self.expect_word("type")?;
        if self.types.get(&name).is_some_and(|entry| entry.defined) {
            return error(place, format!("the type {} is defined twice", self.show_name('%', name)));
        }
        let item = if self.eat_word("opaque") {
            self.named_type(name, place).item
        } else if let Some((fields, packed)) = self.struct_body()? {
            let ty = self.named_type(name, place).item;
            self.module.cx.set_struct_body(ty, &fields, packed);
            ty
        } else {
            let other = self.ty()?;
            if self.types.contains_key(&name) {
                return error(place, "only a struct may be used before its definition");
            }
            other
        };
        self.types.insert(name, Entry { item, defined: true, place });
        Ok(())
    }
}
