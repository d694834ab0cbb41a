//! Makes a finding's wrong bits visible to one who runs its launch file.

use warpsmith_diff::Mismatch;
use warpsmith_launch::{Buffer, BufferKey, Contents, Element, ElementType, Global, Launch, Outcome};

/// Gives a buffer another element type where its own would hide the wrong bits from `expect`, which takes all NaNs to
/// be alike and passes over an element that is undefined in part. `None` if it does not change the launch.
pub(super) fn expose(launch: &mut Launch, mismatch: &Mismatch, outcome: &Outcome) -> Option<()> {
    let old = mismatch.ty;
    let start = mismatch.index * mismatch.ty.size();
    let new = if outcome.buffer(&mismatch.key)?.is_undefined(start..start + old.size()) {
        ElementType::U8
    } else {
        ElementType::unsigned(old.size()).filter(|_| old.is_nan(mismatch.expected) && old.is_nan(mismatch.got))?
    };
    let is_wrong = |global: &&mut Global| matches!(&mismatch.key, BufferKey::Global(name) if *name == global.name);
    if let Some(global) = launch.globals.iter_mut().find(is_wrong).filter(|global| global.contents.is_none()) {
        global.ty = new;
        return Some(());
    }
    let buffer = launch.buffer_mut(&mismatch.key)?;
    *buffer = match &buffer.contents {
        Contents::Zeros(_) => Buffer::zeros(new, buffer.size() / new.size() as u64),
        Contents::Packed(packed) => {
            Buffer { ty: new, contents: Contents::from_bytes(new, packed.bytes().to_vec()), expect: None }
        }
        Contents::Elements(elements) => {
            let mut bytes = Vec::new();
            for element in elements {
                let Element::Bits(bits) = element else { return None };
                bytes.extend_from_slice(&bits.to_le_bytes()[..old.size()]);
            }
            Buffer::from_bytes(new, &bytes)
        }
    };
    Some(())
}

#[cfg(test)]
mod tests {
    use warpsmith_diff::{Case, Compiler, Evidence, Settings, check, run_ir};
    use warpsmith_launch::Arg;

    use super::*;

    /// The buffer after `expose`, where the IR stores `right` and the PTX `wrong`.
    fn exposed(right: &str, wrong: &str, ty: &str) -> Buffer {
        let kernel =
            |value| Case::parse(format!("define ptx_kernel void @k(ptr %p) {{ store {value}, ptr %p ret void }}"));
        let case = kernel(right).unwrap();
        let settings = Settings::default();
        let ptx = Compiler::own().compile(&kernel(wrong).unwrap(), &settings).unwrap().unwrap();
        let mut launch = Launch::parse(&format!("[[arg]]\ntype = \"{ty}\"\nzeros = 1")).unwrap();
        let report = check(&case, Some(&launch), &Compiler::from_ptx("wrong", ptx), &settings).unwrap();
        let Evidence::Value(mismatch) = &report.evidence else { panic!("{}", report.message) };
        let outcome = run_ir(&case, &launch, &settings).unwrap();
        expose(&mut launch, mismatch, &outcome);
        let Some(Arg::Buffer(buffer)) = launch.args.pop() else { panic!("the buffer is gone") };
        buffer
    }

    #[test]
    fn a_buffer_changes_its_type_only_where_that_hides_the_difference() {
        assert_eq!(exposed("i32 2143289345", "i32 2143289346", "f32"), Buffer::zeros(ElementType::U32, 1));
        assert_eq!(exposed("<2 x i16> <i16 1, i16 undef>", "i32 2", "u32"), Buffer::zeros(ElementType::U8, 4));
        assert_eq!(exposed("i32 2143289345", "i32 2", "f32"), Buffer::zeros(ElementType::F32, 1));
    }
}
