//! `mma`, the moves of matrices and the conversions of packed floats, each with the signature that the back end has.

use std::fmt::Write;

use warpsmith_codegen::{NvvmIntrinsic, nvvm_intrinsics};
use warpsmith_launch::{Arg, Buffer, ElementType};

use super::{Form, NEWEST, Numbers, has, launch, target_of, zeros};

const FRAME: &str = include_str!("../../intrinsics/in-registers.ll");
const SLOTS: usize = 32;

const STORE_TILE: &str = "call void @llvm.nvvm.bar.warp.sync(i32 -1)
    %stored = load <4 x i32>, ptr addrspace(3) %own
    store <4 x i32> %stored, ptr addrspace(1) %result";

pub(super) fn forms() -> Vec<Form> {
    let is_packed_conversion = |it: &NvvmIntrinsic| it.family == "conversions" && (has(it, "to") || has(it, "rs"));
    let is_wanted =
        |it: &NvvmIntrinsic| ["mma", "matrix loads and stores"].contains(&it.family) || is_packed_conversion(it);
    nvvm_intrinsics().filter(is_wanted).map(|intrinsic| form(&intrinsic)).collect()
}

/// What a register of 32 bits holds as argument `position` of an `mma`.
fn contents(intrinsic: &NvvmIntrinsic, position: usize) -> &'static str {
    // Metadata and scale factors are known by the selectors that follow them.
    match intrinsic.params.get(position + 1) {
        Some((_, true)) => return if has(intrinsic, "tf32") { "1 of 2" } else { "2 of 4" },
        Some((ty, _)) if ty == "i16" => return if has(intrinsic, "ue4m3") { "ue4m3" } else { "ue8m0" },
        _ => {}
    }
    let kinds = [
        ("bf16", "bf16"),
        ("tf32", "tf32"),
        ("f8f6f4", "padded"),
        ("mxf8f6f4", "padded"),
        ("e4m3", "fp8"),
        ("e5m2", "fp8"),
    ];
    kinds.into_iter().find(|(word, _)| has(intrinsic, word)).map_or("any", |(_, contents)| contents)
}

/// The 16 bytes of one argument of one lane.
fn argument(intrinsic: &NvvmIntrinsic, position: usize, numbers: &mut Numbers) -> [u32; 4] {
    let ty = intrinsic.params.get(position).map_or("", |(ty, _)| ty);
    if intrinsic.family != "mma" {
        // Floats from 2^-10 to 2^10, some of them half way between two short ones.
        let mut single =
            || numbers.bits() & numbers.among(&[0x807f_ffff, 0x8078_0000]) | (117 + numbers.bits() % 20) << 23;
        return match ty {
            // PTX says what becomes only of a number that `ue5m3` can hold.
            "float" if has(intrinsic, "ue5m3x2") => [single() & 0x7fff_ffff; 4],
            // It leaves open which is the least `s2f6`.
            "float" if has(intrinsic, "s2f6x2") => [single() & 0x807f_ffff | 119 << 23; 4],
            "<2 x bfloat>" if has(intrinsic, "s2f6x2") => [numbers.bits() & 0x807f_807f | 0x3b80_3b80; 4],
            "float" | "<4 x float>" => [(); 4].map(|()| single()),
            "i32" if has(intrinsic, "ff2f16x2") => [numbers.bits() & 0x1fff_1fff; 4],
            "i16" if position > 0 && has(intrinsic, "scale") => [numbers.bits() & 0x0707 | 0x7878; 4],
            "<2 x half>" | "<2 x bfloat>" if has(intrinsic, "ue5m3x2") => {
                [numbers.bits() & 0x03ff_03ff | 0x3c00_3c00; 4]
            }
            "i16" if has(intrinsic, "e2m3x2") || has(intrinsic, "e3m2x2") => [numbers.bits() & 0x3f3f; 4],
            _ => [(); 4].map(|()| numbers.bits()),
        };
    }
    let is_byte_selector = intrinsic.params.get(position + 1).is_some_and(|(ty, _)| ty == "i16");
    match ty {
        "double" => [0, (numbers.small(ElementType::F64) >> 32) as u32, 0, 0],
        "float" => [numbers.elements("f32"); 4],
        "<2 x half>" => [numbers.elements("f16"); 4],
        "i16" if is_byte_selector => [if has(intrinsic, "4x") { 0 } else { 2 }; 4],
        "i16" => [1; 4],
        _ => [numbers.elements(contents(intrinsic, position)); 4],
    }
}

fn form(intrinsic: &NvvmIntrinsic) -> Form {
    let NvvmIntrinsic { name, result, params, .. } = intrinsic;
    // In the deepest shapes all lanes give metadata, and there is nothing to select.
    let selector = u8::from(params.len() < 12 || !has(intrinsic, "m16n8k64") && !has(intrinsic, "m16n8k128"));
    let mut body = String::new();
    let mut args = Vec::new();
    for (position, (ty, is_constant)) in params.iter().enumerate() {
        args.push(match ty.as_str() {
            _ if *is_constant => format!("{ty} {selector}"),
            "ptr" => "ptr %row".into(),
            _ => {
                _ = writeln!(body, "%p{position} = getelementptr i128, ptr addrspace(1) %slots, i32 {position}");
                _ = writeln!(body, "%a{position} = load {ty}, ptr addrspace(1) %p{position}");
                format!("{ty} %a{position}")
            }
        });
    }
    let call = format!("call {result} @{name}({})", args.join(", "));
    body += &match result.as_str() {
        "void" => format!("{call}\n{STORE_TILE}"),
        _ => format!("%r = {call}\nstore {result} %r, ptr addrspace(1) %result"),
    };
    let mut numbers = Numbers::new();
    let words = (0..32 * SLOTS).flat_map(|slot| argument(intrinsic, slot % SLOTS, &mut numbers));
    let arguments = Arg::Buffer(Buffer::from_bits(ElementType::U32, words.map(u64::from)));
    let asks_for_positive_zero = intrinsic.family == "conversions" && params.iter().any(|param| param.1);
    Form {
        name: if asks_for_positive_zero { format!("{name}.pzo") } else { name.clone() },
        ir: FRAME.replace("; BODY", &body),
        launch: launch(32, [arguments, zeros(32 * 16)]),
        target: if asks_for_positive_zero { NEWEST } else { target_of(intrinsic) },
    }
}
