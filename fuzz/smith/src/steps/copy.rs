//! Copies and fills of a run of bytes, and masked loads and stores.

use warpsmith_ir::{AttributeValue, Attributes, Op, Type, Value};

use crate::build::region::cells_of;
use crate::build::{Smith, Val};
use crate::number::Ty;

impl Smith<'_> {
    pub(super) fn copy(&mut self) {
        let (to, from) = (self.some_region(true), self.some_region(false));
        let room = self.regions[to.region].size.min(self.regions[from.region].size);
        let (most, align) = (self.draw.between(1, room as u32) as usize, self.draw.pick(&[1, 1, 2, 4, 8]));
        let (Some(target), Some(source)) = (self.spot(to, most, align), self.spot(from, most, align)) else { return };
        let size_type = self.draw.pick(&[Ty::I64, Ty::I32]);
        let size = if self.draw.percent(65) {
            self.splat(size_type, most as u128)
        } else {
            self.input_with(size_type, &mut |draw, _| draw.below(most + 1) as u128)
        };
        let byte = self.draw.percent(30).then(|| self.operand_or_constant(Ty::I8));
        for thread in self.active() {
            let size = size.of_thread(thread).map_or(0, |size| size[0] as usize);
            let cells = match &byte {
                Some(byte) => cells_of(byte, thread).repeat(size),
                None => self.cells(from.region, thread, source.offsets[thread], size).to_vec(),
            };
            self.record(&target, thread, 0, &cells);
        }
        let (to_space, from_space) = (self.space_of(target.pointer), self.space_of(source.pointer));
        let name = match byte {
            Some(_) => format!("memset.p{to_space}.{size_type}"),
            None if to.region == from.region || self.draw.percent(25) => {
                format!("memmove.p{to_space}.p{from_space}.{size_type}")
            }
            None => format!("memcpy.p{to_space}.p{from_space}.{size_type}"),
        };
        let (second, not_volatile) = (byte.as_ref().map_or(source.pointer, |byte| byte.value), self.int(Type::I1, 0));
        let aligns = [Some(target.align), byte.is_none().then_some(source.align)];
        self.aligned_call(&name, Type::VOID, &[target.pointer, second, size.value, not_volatile], &aligns);
        self.look_at(to);
    }

    /// A call of an intrinsic, with `align` on its first arguments.
    fn aligned_call(&mut self, name: &str, result: Type, arguments: &[Value], aligns: &[Option<u64>]) -> Value {
        let mut call = self.intrinsic_call(name, result, arguments);
        if let Op::Call { signature, .. } = &mut call.op {
            let cx = &mut self.module.cx;
            let mut data = cx.signature(*signature).clone();
            let mut attribute = |align| cx.with_attribute(Attributes::EMPTY, "align", AttributeValue::Int(align));
            data.params = aligns.iter().map(|align| align.map_or(Attributes::EMPTY, &mut attribute)).collect();
            *signature = cx.intern_signature(data);
        }
        self.push(call).into()
    }

    /// A load or store of those elements of a vector that a mask picks.
    pub(super) fn masked(&mut self) {
        let (handle, stores) = (self.some_region(true), self.draw.coin());
        let ty = self.draw.pick(&[Ty::I32, Ty::F32, Ty::I16, Ty::I8, Ty::I64]).vector(self.draw.pick(&[2, 4]));
        let align = self.draw.pick(&[ty.bytes(), ty.element().bytes()]);
        let Some(spot) = self.spot(handle, ty.bytes(), align) else { return self.read_from(handle) };
        let shape = ty.with_bits(1);
        let mask = if self.draw.percent(25) { self.constant_where(shape, &|_| true) } else { self.condition(shape) };
        let (other, old) = (self.exact_operand(ty), Val::exact(spot.pointer, ty, self.contents(&spot, ty)));
        let suffix = format!("{ty}.p{}", self.space_of(spot.pointer));
        // LLVM 22 moved the alignment from an argument to an attribute.
        let (align, as_attribute) = (spot.align, self.target.llvm >= 22);
        let as_argument = (!as_attribute).then(|| self.int(Type::I32, align.into()));
        let (on_pointer, place) = (as_attribute.then_some(align), [Some(spot.pointer), as_argument, Some(mask.value)]);
        let mut arguments: Vec<Value> = place.into_iter().flatten().collect();
        if stores {
            arguments.insert(0, other.value);
            let call =
                self.aligned_call(&format!("masked.store.{suffix}"), Type::VOID, &arguments, &[None, on_pointer]);
            self.record_store(&spot, &self.selected(call, &mask, [&other, &old]));
            return self.look_at(handle);
        }
        arguments.push(other.value);
        let result = self.ty(ty);
        let value = self.aligned_call(&format!("masked.load.{suffix}"), result, &arguments, &[on_pointer]);
        self.keep(self.selected(value, &mask, [&old, &other]));
    }
}
