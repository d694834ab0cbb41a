//! Which instruction of the IR computed a byte that was stored.

use std::sync::LazyLock;

use regex::Regex;
use warpsmith_ir::{Body, CastOp, ConstKind, DataLayout, InlineAsm, InstData, Layouts, Module, Op, Type, Value};

use super::slice::instruction_at;
use crate::Mismatch;

/// Unreachable code may use its own result, so a chain need not end.
const LONGEST_CHAIN: usize = 256;

/// An instruction of PTX that writes memory, and the operands that follow its address.
static WRITE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b(?:st|stmatrix|atom|red)\.[^;\[]*\[[^\]]*\]\s*,\s*(\{[^;]*\}|[^;,]*)").expect("the pattern is valid")
});
static OPERAND: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{?(\d+)").expect("the pattern is valid"));

/// The line that computes what the IR stored where `mismatch` is.
pub(crate) fn ir_origin(module: &Module, mismatch: &Mismatch) -> Option<u32> {
    origin_of_byte(module, mismatch.reference_store?.line, mismatch.offset as u64)
}

/// The line that computes what the instruction on `line` stored at `offset` in its buffer. It looks through what only
/// packs and unpacks values.
fn origin_of_byte(module: &Module, line: u32, offset: u64) -> Option<u32> {
    let (_, body, store) = instruction_at(module, line)?;
    let walk = Walk { module, body, layouts: Layouts::new(DataLayout::nvptx(true, false)) };
    let values = walk.stored(&body[store])?;
    let size = walk.size(*values.first()?)?;
    // Only an access that is aligned to its size says which of its bytes lies at an offset.
    let is_aligned = !matches!(body[store].op, Op::Store { align: Some(align), .. } if align.bytes() < size);
    let within = offset % (size * values.len() as u64);
    let start = Byte { value: values[(within / size) as usize], offset: within % size };
    let chain = std::iter::successors(Some(start), |&byte| walk.copied_from(byte).filter(|_| is_aligned));
    Some(body.definition(chain.take(LONGEST_CHAIN).last()?.value)?.place.line)
}

#[derive(Clone, Copy)]
struct Byte {
    value: Value,
    offset: u64,
}

struct Walk<'a> {
    module: &'a Module,
    body: &'a Body,
    layouts: Layouts,
}

impl Walk<'_> {
    fn type_of(&self, value: Value) -> Type {
        self.body.type_of(&self.module.cx, value)
    }

    /// `None` unless it is a whole number of bytes.
    fn size_of(&self, ty: Type) -> Option<u64> {
        let bits = self.layouts.bits(&self.module.cx, ty);
        (bits > 0 && bits.is_multiple_of(8)).then_some(bits / 8)
    }

    fn size(&self, value: Value) -> Option<u64> {
        self.size_of(self.type_of(value))
    }

    /// The values that `data` puts in memory, end to end.
    fn stored(&self, data: &InstData) -> Option<Vec<Value>> {
        let cx = &self.module.cx;
        match data.op {
            Op::Store { .. } => Some(vec![data.operands[0]]),
            Op::AtomicRmw { .. } | Op::CmpXchg { .. } => Some(vec![*data.operands.last()?]),
            Op::Call { .. } if let Some(ConstKind::InlineAsm(asm)) = cx.const_kind(data.operands[0]) => {
                self.stored_by_asm(asm, &data.operands[1..])
            }
            Op::Call { .. } => {
                let name = self.module.name(cx.as_global(data.operands[0])?);
                let is_masked = ["llvm.masked.store", "llvm.masked.scatter"].iter().any(|it| name.starts_with(it));
                let position = if is_masked { Some(1) } else { name.starts_with("llvm.nvvm.atomic.").then_some(2) };
                Some(vec![*data.operands.get(position?)?])
            }
            _ => None,
        }
    }

    /// The template numbers its results first, and then the `arguments`.
    fn stored_by_asm(&self, asm: &InlineAsm, arguments: &[Value]) -> Option<Vec<Value>> {
        let cx = &self.module.cx;
        let results = cx.text(asm.constraints).split(',').filter(|it| it.starts_with('=')).count();
        let written = WRITE.captures(cx.text(asm.text))?.get(1)?.as_str();
        let argument = |number: &str| arguments.get(number.parse::<usize>().ok()?.checked_sub(results)?).copied();
        OPERAND.captures_iter(written).map(|operand| argument(&operand[1])).collect()
    }

    /// Where `byte` was before, if its instruction only moved it.
    fn copied_from(&self, Byte { value, offset }: Byte) -> Option<Byte> {
        let cx = &self.module.cx;
        let data = self.body.definition(value)?;
        let first = *data.operands.first()?;
        let element = || self.size_of(cx.scalar_type(data.ty));
        let number = |position: usize| u64::try_from(cx.as_uint(data.operands[position])?).ok();
        Some(match data.op {
            Op::Cast(CastOp::BitCast) => Byte { value: first, offset },
            Op::ExtractElement => {
                Byte { value: first, offset: number(1)?.checked_mul(element()?)?.checked_add(offset)? }
            }
            Op::InsertElement if number(2)? == offset / element()? => {
                Byte { value: data.operands[1], offset: offset % element()? }
            }
            Op::InsertElement => Byte { value: first, offset },
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_value_and_not_its_mask_or_address() {
        let origin = |store: &str, offset| {
            let text = format!(
                "define ptx_kernel void @k(ptr %p, half %x, i32 %n) {{
                   %low = fadd half %x, %x
                   %high = fmul half %x, %x
                   %word = mul i32 %n, 3
                   %mask = icmp ne i32 %n, 0
                   %to = getelementptr i32, ptr %p, i32 %n
                   %one = insertelement <2 x half> poison, half %low, i32 0
                   %pair = insertelement <2 x half> %one, half %high, i32 1
                   %packed = bitcast <2 x half> %pair to i32
                   {store}
                   ret void
                 }}"
            );
            origin_of_byte(&warpsmith_ir::parse(&text).unwrap(), 10, offset)
        };
        let masked = r#"call void asm "@$3 st.global.v2.b32 [ $2 + 0 ], { $0, $1 };", "r,r,l,b"(i32 %packed, i32 %word, ptr %to, i1 %mask)"#;
        assert_eq!([8, 10, 12].map(|offset| origin(masked, offset)), [Some(2), Some(3), Some(4)]);
        let atomic = r#"%old = call i32 asm "@$3 atom.global.add.u32 $0, [ $1 + 0 ], $2;", "=r,l,r,b"(ptr %to, i32 %word, i1 %mask)"#;
        assert_eq!(origin(atomic, 0), Some(4));
        assert_eq!(origin("store i32 %packed, ptr %to, align 4", 6), Some(3));
        assert_eq!(origin("store i32 %packed, ptr %to, align 2", 6), Some(9));
        assert_eq!(origin("call void @llvm.memcpy.p0.p0.i32(ptr %to, ptr %p, i32 %word, i1 false)", 0), None);
    }
}
