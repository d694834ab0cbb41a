//! Calls of functions, by name or through a pointer.

use smallvec::SmallVec;
use warpsmith_ir::{CallingConvention, Global, Inst, InstData, Signature, Value};
use warpsmith_ptx::{Function, FunctionKind, Needs, Operand, Reg, RegClass, Statement, Text};

use super::Selector;
use crate::abi::{Abi, Slot, lay_out};
use crate::error::Result;
use crate::link_time::evaluate;

impl Selector<'_> {
    /// The function that `callee` is the address of, through casts and aliases.
    fn named_function(&self, callee: Value) -> Option<(Global, Signature)> {
        let term =
            evaluate(self.module, self.layouts, self.resolve(callee).as_const()?).filter(|term| term.number == 0)?;
        Some((term.base?, self.module.globals[term.base?].signature()?))
    }

    pub(super) fn call(&mut self, inst: Inst, data: &InstData, signature: Signature) -> Result {
        let mut abi = lay_out(self.cx, self.layouts, signature, false);
        let callee = self.callee(data.operands[0], signature, &mut abi)?;

        self.out.push(Statement::Open);
        let mut params = SmallVec::<[Operand; 8]>::new();
        for (index, (slot, &argument)) in abi.params.iter().zip(data.arguments(self.cx)).enumerate() {
            if let Some(name) = self.declare_slot(slot, "param", index)? {
                self.write_slot(name, slot, argument)?;
                params.push(name.into());
            }
        }
        let result = self.declare_slot(&abi.result, "retval", 0)?;
        let mut operands = SmallVec::<[Operand; 4]>::new();
        operands.extend(result.map(|name| Operand::Parens(self.out.list(&[name.into()]))));
        operands.extend([
            callee.unwrap_or_else(|| self.register(data.operands[0]).into()),
            Operand::Parens(self.out.list(&params)),
        ]);
        if callee.is_none() {
            self.require(Needs::new(20, 21), "a call through a pointer")?;
            operands.push(self.prototype(&abi).into());
        }
        let guard = if callee.is_none() { self.sign_of_divergence() } else { None };
        let call = self.emit(&["call", if callee.is_some() { "uni" } else { "" }], &operands);
        if let Some(guard) = guard {
            call.when(guard);
        }
        if let Some(name) = result.filter(|_| self.is_used(inst)) {
            let regs = self.results(inst);
            if self.target.is_tesla() {
                self.read_register_param(name, &abi.result, regs[0]);
            } else {
                self.read_slot(name, &abi.result, &regs);
            }
        }
        self.out.push(Statement::Close);
        Ok(())
    }

    /// A predicate that holds in every lane, though ptxas cannot tell. Up to sm_89, ptxas 12.9 and 13.5 take lanes that were
    /// together at one warp operation to be so at the next, even past a call that sent them to different functions. They
    /// do bring them together again after a call that some may skip.
    fn sign_of_divergence(&mut self) -> Option<Reg> {
        ((70..90).contains(&self.target.cpu.sm) && self.shared.callees.has_convergent()).then(|| {
            let own_lane = self.out.text("%lanemask_eq").into();
            let mask = self.compute(RegClass::B32, &["mov.u32"], &[own_lane]);
            self.compute(RegClass::Pred, &["setp.ne.u32"], &[mask.into(), Operand::Int(0)])
        })
    }

    /// The name to call. ptxas checks such a call against the declaration, so one that differs goes through a pointer.
    fn callee(&mut self, callee: Value, signature: Signature, abi: &mut Abi) -> Result<Option<Operand>> {
        let Some((global, declared)) = self.named_function(callee) else { return Ok(None) };
        if self.shared.kernels.contains(global)
            || self.cx.signature(declared).convention == CallingConvention::PtxKernel
        {
            return Err(self.unsupported(format!("PTX cannot call the kernel `{}`", self.module.name(global))));
        }
        let has_same_type = self.cx.signature(declared).ty == self.cx.signature(signature).ty;
        let declared = lay_out(self.cx, self.layouts, declared, false);
        if has_same_type && !abi.fits(&declared) {
            // As in LLVM, a call that leaves out an attribute such as `byval` has it from its callee.
            *abi = declared;
            return Ok(Some(self.symbol(global).into()));
        }
        Ok(abi.fits(&declared).then(|| {
            abi.align_as(&declared);
            self.symbol(global).into()
        }))
    }

    fn declare_slot(&mut self, slot: &Slot, stem: &str, index: usize) -> Result<Option<Text>> {
        let name = self.out.format(format_args!("{}{stem}{index}", self.shared.names.local_prefix));
        let Some(mut param) = slot.declare(self.out.str(name)) else { return Ok(None) };
        super::place_param(self.target, &mut param, self.place)?;
        self.out.declare(param);
        Ok(Some(name))
    }

    fn prototype(&mut self, abi: &Abi) -> Text {
        let label = self.fresh_label("prototype");
        let mut prototype = Function::new(FunctionKind::Func, self.out.str(label));
        prototype.returns.extend(abi.result.declare("_"));
        prototype.params.extend(abi.params.iter().filter_map(|slot| slot.declare("_")));
        self.out.push(Statement::Prototype(Box::new(prototype)));
        label
    }
}
