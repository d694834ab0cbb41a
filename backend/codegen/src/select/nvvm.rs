//! Calls of NVVM's intrinsics: each is its [template](crate::intrinsics::template), filled in.

use std::borrow::Cow;

use smallvec::SmallVec;
use warpsmith_ir::{Global, Inst, Type, Value, address_space};
use warpsmith_ptx::isa::{Mnemonic, Opcode};
use warpsmith_ptx::{Needs, Operand, Reg, RegClass, Space, Statement, Text, Variable};

use super::Selector;
use crate::Driver;
use crate::builtin::Callee;
use crate::error::{Error, Result};
use crate::intrinsics::template::{self, BadChoice};
use crate::intrinsics::{Intrinsic, Lowering};

/// No class of register has eight bits, so one is declared where it is needed.
const BYTE: &str = "%byte";

/// One call, while its template is read.
struct Call<'c> {
    inst: Inst,
    arguments: &'c [Value],
    has_sampler: bool,
    flag: Option<Reg>,
    words: SmallVec<[Reg; 1]>,
}

impl Call<'_> {
    fn argument(&self, position: &str) -> Value {
        self.arguments[number(position)]
    }
}

fn number(position: &str) -> usize {
    position.parse().expect("a template names arguments and results by their positions")
}

impl Selector<'_> {
    pub(super) fn nvvm_call(&mut self, inst: Inst, callee: Global) -> Result {
        let cx = self.cx;
        let name = self.module.name(callee);
        let Some(intrinsic) = self.shared.callees.nvvm(callee) else {
            return Err(self.unsupported(format!("`{name}` is not an NVVM intrinsic that PTX has an instruction for")));
        };
        let arguments = self.body[inst].arguments(cx);
        let template = self.checked_template(inst, name, intrinsic)?;
        let constant = |position| arguments.get(position).map_or(Some(0), |&argument: &Value| cx.as_uint(argument));
        let chosen = template::choose(template, constant).map_err(|bad| {
            let BadChoice { position, allowed } = bad;
            Error::invalid(self.body[inst].place, format!("argument {position} of `{name}` must be one of {allowed:?}"))
        })?;
        self.require(intrinsic.needs, format_args!("`{name}`"))?;
        let has_byte = template::uses(&chosen, b"byte");
        if has_byte {
            self.out.push(Statement::Open);
            self.out.declare(Variable::new(Space::Reg, warpsmith_ptx::Type::B8, BYTE));
        }
        let has_sampler = template::uses(&chosen, b"handle1");
        let mut call = Call { inst, arguments, has_sampler, flag: None, words: SmallVec::new() };
        for (opcode, list) in template::instructions(&chosen) {
            let operands = self.template_operands(&mut call, list)?;
            let opcode = self.with_spaces(&call, opcode);
            self.emit_intrinsic(name, Opcode::new(&opcode), &operands)?;
        }
        if has_byte {
            self.out.push(Statement::Close);
        }
        Ok(())
    }

    fn checked_template<'i>(&self, inst: Inst, name: &str, intrinsic: &'i Intrinsic) -> Result<&'i str> {
        let data = &self.body[inst];
        let (Lowering::Template(template), true) = (&intrinsic.lowering, intrinsic.fits(self.cx, data)) else {
            return Err(Error::invalid(data.place, format!("`{name}` has the type `{}`", intrinsic.signature)));
        };
        let mut arguments = intrinsic.signature.params.iter().zip(data.arguments(self.cx));
        match arguments.position(|(slot, &argument)| slot.constant && self.cx.as_uint(argument).is_none()) {
            Some(position) => {
                Err(Error::invalid(data.place, format!("argument {position} of `{name}` must be a constant")))
            }
            None => Ok(template),
        }
    }

    /// Emits one instruction of the intrinsic `name`, minding the few whose spelling or presence changed after they came.
    fn emit_intrinsic(&mut self, name: &str, opcode: Opcode<'_>, operands: &[Operand]) -> Result {
        let cpu = self.target.cpu;
        if let Some(removed) = opcode.removed(cpu) {
            // Unless the version was asked for, other code may raise it that far.
            let may_be_gone = self.target.ptx_version.is_none_or(|asked| asked >= removed);
            if may_be_gone && matches!(opcode.mnemonic(), Some(Mnemonic::Shfl | Mnemonic::Vote)) {
                return self.among_active_threads(opcode, operands);
            }
            if self.target.least_version() >= removed {
                return Err(self.unsupported(format!("`{opcode}` was removed in PTX {removed}")));
            }
        }
        // `.aligned` was implied before it could be spelt.
        if opcode.mnemonic() == Some(Mnemonic::Wmma) && !self.target.has(70, 63) {
            self.emit(&[&opcode.without("aligned")], operands);
            return Ok(());
        }
        // The intrinsic's row cannot know what a constant argument chose, or what this target got late.
        self.require(opcode.needs(operands, cpu), format_args!("`{opcode}` in `{name}`"))?;
        self.emit(&[opcode.text()], operands);
        Ok(())
    }

    /// From PTX 6.4 on, sm_70 has `shfl` and `vote` only with a mask. The old forms took whichever threads were active.
    fn among_active_threads(&mut self, opcode: Opcode<'_>, operands: &[Operand]) -> Result {
        self.require(Needs::new(30, 62), "`activemask`")?;
        let mask = self.fresh(RegClass::B32).into();
        self.emit(&["activemask.b32"], &[mask]);
        self.emit(&[&opcode.with("sync")], &[operands, &[mask]].concat());
        Ok(())
    }

    /// `opcode` with the state spaces and address widths of its pointers filled in.
    fn with_spaces<'t>(&self, call: &Call<'_>, opcode: &'t str) -> Cow<'t, str> {
        let Some(at) = opcode.bytes().position(|byte| matches!(byte, b'@' | b'~')) else { return opcode.into() };
        let ty = self.type_of(call.argument(&opcode[at + 1..at + 2]));
        let filled = match (&opcode[at..=at], self.cx.pointer_space(ty).unwrap_or_default()) {
            ("~", _) => ["u32", "u64"][usize::from(self.bits(ty) == 64)],
            (_, address_space::GLOBAL) => ".global",
            (_, address_space::SHARED) => ".shared",
            (_, address_space::SHARED_CLUSTER) => ".shared::cluster",
            (_, address_space::CONSTANT | address_space::CONSTANT_NOT_GENERIC) => ".const",
            (_, address_space::LOCAL) => ".local",
            (_, address_space::PARAM) => ".param",
            _ => "",
        };
        [&opcode[..at], filled, &opcode[at + 2..]].concat().into()
    }

    fn template_operands(&mut self, call: &mut Call<'_>, list: &str) -> Result<SmallVec<[Operand; 6]>> {
        let mut operands = SmallVec::new();
        for operand in template::operands(list) {
            operands.push(self.template_operand(call, operand)?);
        }
        Ok(operands)
    }

    fn template_operand(&mut self, call: &mut Call<'_>, text: &str) -> Result<Operand> {
        let digits = text.bytes().position(|byte| byte.is_ascii_digit()).unwrap_or(text.len());
        Ok(match (text.as_bytes()[0], text.split_at(digits)) {
            (b'{', _) => self.template_vector(call, &text[1..text.len() - 1])?,
            (b'[', ("[a", rest)) if !rest.contains(',') => {
                self.address(call.argument(&rest[..rest.len() - 1])).operand()
            }
            (b'[', _) => match self.template_operands(call, &text[1..text.len() - 1])?[..] {
                [Operand::Ident(only)] => Operand::address(only, 0),
                ref several => Operand::Brackets(self.out.list(several)),
            },
            (b'%' | b'W', _) => self.out.text(text).into(),
            (_, ("d", "")) => self.result(call.inst).into(),
            (_, ("d", "0|d1")) => {
                let pair = self.results(call.inst);
                Operand::Pair(self.out.list_from(pair.into_iter().map(Operand::from)))
            }
            (_, ("d", position)) => self.results(call.inst)[number(position)].into(),
            (_, ("a", position)) => self.intrinsic_argument(call.argument(position)),
            (_, ("reg", position)) => self.whole_register(call.argument(position)).into(),
            (_, ("handle", position)) => self.handle(call.argument(position), call.has_sampler)?,
            (_, ("symbol", position)) => self.variable_name(call.argument(position))?,
            (_, ("flag", _)) => (*call.flag.get_or_insert_with(|| self.fresh(RegClass::Pred))).into(),
            (_, ("word", index)) => {
                let index = index.parse().unwrap_or(0);
                call.words.resize_with(call.words.len().max(index + 1), || self.fresh(RegClass::B32));
                call.words[index].into()
            }
            (_, ("lane", place)) => {
                let (position, lane) = place.split_once('_').expect("a lane is that of an argument");
                let source = self.sources(call.argument(position))[number(lane)];
                self.in_register(source, RegClass::B16).into()
            }
            (_, ("byte", _)) => self.out.text(BYTE).into(),
            (b'_', _) => Operand::Sink,
            _ => Operand::Int(text.parse().expect("any other operand of a template is a number")),
        })
    }

    fn template_vector(&mut self, call: &mut Call<'_>, list: &str) -> Result<Operand> {
        let mut elements = SmallVec::<[Operand; 8]>::new();
        for element in list.split(',') {
            match element.strip_prefix('a') {
                Some(position) => {
                    elements.extend(self.registers(call.argument(position)).into_iter().map(Operand::from))
                }
                None if element == "d" => elements.extend(self.results(call.inst).into_iter().map(Operand::from)),
                None => elements.push(self.template_operand(call, element)?),
            }
        }
        Ok(self.out.vector(elements))
    }

    /// A predicate, a half or an address is never an immediate.
    fn intrinsic_argument(&mut self, value: Value) -> Operand {
        match self.type_of(value) {
            Type::I16 | Type::I32 | Type::I64 | Type::FLOAT | Type::DOUBLE => self.operand(value),
            _ => self.register(value).into(),
        }
    }

    fn variable_name(&mut self, pointer: Value) -> Result<Operand> {
        match pointer.as_const().and_then(|constant| self.module.global_behind_casts(constant)) {
            Some(variable) => Ok(self.symbol(variable).into()),
            None => {
                Err(self.unsupported("a handle is taken only of a texture, surface or sampler variable, by its name"))
            }
        }
    }

    /// The name of the parameter `value`, if it is one of OpenCL's images or samplers.
    pub(super) fn opaque_param(&mut self, value: Value) -> Option<Text> {
        let Value::Param(index) = self.resolve(value) else { return None };
        let handle = self.shared.annotations.parameter_handle(self.global, index as usize);
        handle
            .filter(|_| self.is_kernel && self.target.driver == Driver::OpenCl)
            .map(|_| self.param_name(index as usize))
    }

    /// At first a texture, sampler or surface could only be given by its name, so that is used wherever it is known.
    fn handle(&mut self, value: Value, has_sampler: bool) -> Result<Operand> {
        if let Some(name) = self.opaque_param(value) {
            return Ok(name.into());
        }
        let named = self.body.definition(value).filter(|call| {
            let callee = self.shared.callees.of(self.cx, call);
            matches!(callee, Some(Callee::Nvvm(callee)) if self.module.name(callee).contains("texsurf.handle"))
        });
        let variable = named.and_then(|call| self.variable_name(*call.arguments(self.cx).last()?).ok());
        if let Some(name) = variable {
            return Ok(name);
        }
        let needs = if has_sampler { Needs::new(30, 43) } else { Needs::new(20, 31) };
        self.require(needs, "a texture, sampler or surface that is not given by its name")?;
        Ok(self.register(value).into())
    }
}
