//! `tcgen05`: each shape of a move and of a copy, and products of each kind and layout.

use warpsmith_launch::{Arg, Buffer, ElementType};
use warpsmith_ptx::Target;

use super::{Form, Numbers, launch, zeros};

const FRAME: &str = include_str!("../../intrinsics/tensor-memory.ll");

/// The columns at which A, the scale factors and the metadata start. D has those before.
const OF_A: usize = 32;
const OF_SCALES: usize = 44;
const OF_METADATA: usize = 56;

/// Matrix descriptors without their address: the swizzle, the stride, and the leading dimension.
const PLAIN: u64 = descriptor(0, 512, 128);
const SWIZZLE_32: u64 = descriptor(6, 256, 1024);
const SWIZZLE_64: u64 = descriptor(4, 512, 2048);
const SWIZZLE_128: u64 = descriptor(2, 1024, 4096);
const WIDE_ATOMS: u64 = descriptor(1, 512, 2048);

const fn descriptor(swizzle: u64, stride: u64, leading: u64) -> u64 {
    swizzle << 61 | 1 << 46 | stride >> 4 << 32 | leading >> 4 << 16
}

/// Fields of an instruction descriptor.
const SPARSE: u32 = 1 << 2;
const SATURATE: u32 = 1 << 3;
const TO_F32: u32 = 1 << 4;
const TO_S32: u32 = 2 << 4;
const NEGATE_A: u32 = 1 << 13;
const TRANSPOSE_A: u32 = 1 << 15;
const TRANSPOSE_B: u32 = 1 << 16;
const UE8M0: u32 = 1 << 23;
const DEPTH_96: u32 = 1 << 31;

const fn types(a: u32, b: u32) -> u32 {
    a << 7 | b << 10
}

const fn shape(rows: u32, columns: u32) -> u32 {
    rows >> 4 << 24 | columns >> 3 << 17
}

/// The name after `tcgen05.mma.`, the arguments after the first five, the elements, and the two kinds of descriptor.
type Product = (&'static str, &'static str, &'static str, u32, u64);

const SCALES: &str = "ptr addrspace(6) %scales, ptr addrspace(6) %more_scales";
const METADATA: &str = "ptr addrspace(6) %metadata";

#[rustfmt::skip]
const PRODUCTS: &[Product] = &[
    ("shared", "i32 0, i32 1, i32 0", "f16", TO_F32 | shape(128, 32), SWIZZLE_128),
    ("shared", "i32 0, i32 1, i32 1", "f16", shape(64, 24) | NEGATE_A, PLAIN),
    ("shared", "i32 0, i32 1, i32 2", "bf16", TO_F32 | types(1, 1) | shape(128, 32) | TRANSPOSE_A, SWIZZLE_64),
    ("shared", "i32 0, i32 1, i32 3", "f16", TO_F32 | shape(64, 32) | TRANSPOSE_A | TRANSPOSE_B, PLAIN),
    ("shared", "i32 1, i32 1, i32 0", "tf32", TO_F32 | types(2, 2) | shape(128, 8), SWIZZLE_32),
    ("shared", "i32 1, i32 1, i32 0", "tf32", TO_F32 | types(2, 2) | shape(64, 32) | TRANSPOSE_A | TRANSPOSE_B, WIDE_ATOMS),
    ("shared", "i32 2, i32 1, i32 0", "fp8", TO_F32 | types(0, 1) | shape(64, 16) | TRANSPOSE_B, SWIZZLE_32),
    ("shared", "i32 2, i32 1, i32 0", "any", TO_F32 | types(3, 5) | shape(64, 16), SWIZZLE_128),
    ("shared", "i32 3, i32 1, i32 0", "any", TO_S32 | types(1, 0) | shape(64, 16) | SATURATE, SWIZZLE_64),
    ("tensor", "i32 0, i32 1, i32 0", "f16", TO_F32 | shape(64, 16), SWIZZLE_128),
    ("tensor", "i32 2, i32 1, i32 0", "padded", TO_F32 | types(5, 4) | shape(128, 8), SWIZZLE_128),
    ("tensor.ashift", "i32 0, i32 1, i32 0", "f16", TO_F32 | shape(128, 8), PLAIN),
    ("shared.scale_d", "i64 2, i32 0, i32 1, i32 0", "f16", TO_F32 | shape(64, 8), PLAIN),
    ("shared.disable_output_lane.cg1", "<4 x i32> <i32 5, i32 -1, i32 0, i32 65537>, i32 0, i32 0", "f16", TO_F32 | shape(128, 8), PLAIN),
    ("shared", "i32 0, i32 2, i32 0", "f16", TO_F32 | shape(256, 16), SWIZZLE_128),
    ("shared", "i32 0, i32 2, i32 0", "f16", TO_F32 | shape(128, 32), SWIZZLE_64),
    ("tensor", "i32 3, i32 2, i32 0", "any", TO_S32 | shape(128, 32), PLAIN),
    ("shared.disable_output_lane.cg2", "<8 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8>, i32 0, i32 0", "f16", TO_F32 | shape(256, 16), PLAIN),
    ("sp.shared", "i32 0, i32 1, i32 0", "f16", SPARSE | 1 | TO_F32 | shape(128, 8), SWIZZLE_128),
    ("sp.tensor", "i32 1, i32 1, i32 0", "tf32", SPARSE | TO_F32 | types(2, 2) | shape(64, 8), PLAIN),
    ("sp.shared", "i32 3, i32 1, i32 0", "any", SPARSE | TO_S32 | shape(64, 8), SWIZZLE_64),
    ("sp.shared", "i32 0, i32 2, i32 0", "f16", SPARSE | TO_F32 | shape(128, 16), SWIZZLE_128),
    ("shared.mxf8f6f4.block_scale", "i32 1, i32 0", "fp8", UE8M0 | 3 << 4 | 1 << 29 | shape(128, 32), SWIZZLE_128),
    ("tensor.mxf8f6f4.block_scale.block32", "i32 2, i32 0", "fp8", UE8M0 | shape(256, 16), PLAIN),
    ("shared.mxf8f6f4.block_scale", "i32 2, i32 0", "fp8", UE8M0 | shape(256, 32), PLAIN),
    ("shared.mxf4.block_scale", "i32 1, i32 0", "any", UE8M0 | 2 << 4 | types(1, 1) | shape(128, 8), SWIZZLE_32),
    ("shared.mxf4nvf4.block_scale.block16", "i32 1, i32 0", "any", types(1, 1) | shape(128, 8), PLAIN),
    ("sp.shared.mxf4nvf4.block_scale.block32", "i32 1, i32 0", "any", SPARSE | UE8M0 | types(1, 1) | shape(128, 8), SWIZZLE_128),
    ("ws.shared", "i32 0, i32 1, i32 0", "f16", TO_F32 | shape(32, 128), SWIZZLE_128),
    ("ws.tensor", "i32 3, i32 0, i32 2", "any", TO_S32 | shape(64, 64), PLAIN),
    ("ws.shared.zero_col_mask", "i64 144962374686867712, i32 0, i32 0, i32 0", "f16", TO_F32 | shape(32, 64), PLAIN),
    ("ws.sp.shared", "i32 0, i32 0, i32 0", "f16", SPARSE | TO_F32 | shape(64, 64), SWIZZLE_128),
    ("shared.mxf4nvf4.block_scale.block16", "i32 1, i32 0", "any", DEPTH_96 | 2 << 4 | types(1, 1) | shape(128, 8), SWIZZLE_128),
    ("tensor.mxf4.block_scale", "i32 2, i32 0", "any", DEPTH_96 | UE8M0 | 1 << 4 | 2 << 29 | types(1, 1) | shape(256, 16), PLAIN),
    ("shared.mxf4.block_scale", "i32 2, i32 0", "any", UE8M0 | types(1, 1) | shape(128, 32), SWIZZLE_64),
    ("shared.mxf8f6f4.block_scale", "i32 2, i32 0", "fp8", UE8M0 | 1 << 4 | shape(128, 64), SWIZZLE_128),
];

const COPIES: [(&str, u64); 9] = [
    ("128x256b.cg1", SWIZZLE_128),
    ("4x256b.cg1", PLAIN),
    ("128x128b.cg2", PLAIN),
    ("32x128b_warpx4.cg1", PLAIN),
    ("64x128b_warpx2_02_13.cg1", SWIZZLE_32),
    ("64x128b_warpx2_01_23.cg1", SWIZZLE_64),
    ("128x256b.b6x16_p32.cg1", PLAIN),
    ("128x128b.b4x16_p64.cg1", PLAIN),
    ("32x128b_warpx4.cg2", SWIZZLE_128),
];

/// Each with the registers of a thread.
const MOVES: [(&str, usize); 5] =
    [("32x32b.x4", 4), ("16x32bx2.x2", 2), ("16x64b.x4", 4), ("16x128b.x2", 4), ("16x256b.x2", 8)];

pub(super) fn forms() -> Vec<Form> {
    let mut forms: Vec<Form> = PRODUCTS.iter().enumerate().map(product).collect();
    for (name, layout) in COPIES {
        let call = format!(
            "%matrix = or i64 %tile, {layout}
            %target = getelementptr i8, ptr addrspace(6) %cells, i32 4
            call void @llvm.nvvm.tcgen05.cp.{name}(ptr addrspace(6) %target, i64 %matrix)"
        );
        forms.push(form(format!("cp.{name}"), "; BY ONE THREAD", &call, Group::of(name), &|_| "any"));
    }
    for group in ["cg1", "cg2"] {
        let call = format!("call void @llvm.nvvm.tcgen05.shift.down.{group}(ptr addrspace(6) %cells)");
        forms.push(form(format!("shift.{group}"), "; BY ONE THREAD", &call, Group::of(group), &|_| "any"));
    }
    forms.extend(MOVES.into_iter().flat_map(|shape| [false, true].map(|is_packed| load_and_store(shape, is_packed))));
    forms
}

/// The blocks that take part.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Group {
    Own,
    Pair,
    /// With 64 rows each, so that the upper half of the lanes has the second half of the columns.
    FoldedPair,
}

impl Group {
    fn of(name: &str) -> Self {
        if name.ends_with("cg2") { Self::Pair } else { Self::Own }
    }
}

/// `contents` says what a column of tensor memory holds. The tile has the elements of A.
fn form(name: String, mark: &str, code: &str, group: Group, contents: &dyn Fn(usize) -> &'static str) -> Form {
    let blocks = if group == Group::Own { 1 } else { 2 };
    let mut numbers = Numbers::new();
    let tiles = numbers.buffer(contents(OF_A), 4096 * blocks as usize);
    let drawn: Vec<u32> = (0..128 * 64 * blocks as usize).map(|cell| numbers.elements(contents(cell % 64))).collect();
    // The quarters that make the same columns of D have the same scale factors.
    let sharing = if group == Group::FoldedPair { 2 } else { 8 };
    let first_copy = |cell: usize| cell - cell / (32 * 64) % sharing * (32 * 64);
    let source = |cell: usize| if contents(cell % 64).starts_with("ue") { first_copy(cell) } else { cell };
    let cells = (0..drawn.len()).map(|cell| u64::from(drawn[source(cell)]));
    let cells = Arg::Buffer(Buffer::from_bits(ElementType::U32, cells));
    let mut launch = launch(128, [tiles, cells, zeros(128 * 80 * u64::from(blocks))]);
    launch.grid[0] = blocks;
    launch.cluster = Some([blocks, 1, 1]);
    let ir = FRAME.replace(mark, code).replace("GROUP", &format!("cg{blocks}"));
    Form { name: format!("tcgen05.{name}"), ir, launch, target: Target::arch(100) }
}

fn product((number, &(name, flags, elements, instruction, layout)): (usize, &Product)) -> Form {
    let is_scaled = name.contains("block_scale");
    let is_pair =
        name.ends_with("cg2") || !name.starts_with("ws") && flags.ends_with("i32 2, i32 0") && !name.ends_with("cg1");
    let group = match is_pair {
        true if instruction & shape(256, 0) == 0 => Group::FoldedPair,
        true => Group::Pair,
        false => Group::Own,
    };
    let left = if name.contains("tensor") { "ptr addrspace(6) %of_a" } else { "i64 %a" };
    let optional = [(instruction & SPARSE != 0, METADATA), (is_scaled, SCALES)];
    let optional: String = optional.iter().filter(|(is_there, _)| *is_there).map(|(_, it)| format!("{it}, ")).collect();
    let accumulates = number % 4 != 3;
    let code = format!(
        "%a = or i64 %tile, {layout}
        %b = add i64 %a, {}
        %of_a = getelementptr i8, ptr addrspace(6) %cells, i32 {OF_A}
        %scales = getelementptr i8, ptr addrspace(6) %cells, i32 {OF_SCALES}
        %more_scales = getelementptr i8, ptr addrspace(6) %scales, i32 4
        %metadata = getelementptr i8, ptr addrspace(6) %cells, i32 {OF_METADATA}
        call void @llvm.nvvm.tcgen05.mma.{name}(ptr addrspace(6) %cells, {left}, i64 %b, i32 {instruction}, i1 {accumulates}, {optional}{flags})",
        if name.starts_with("ws") { 0 } else { 4096 >> 4 }
    );
    let contents = |column: usize| match column {
        ..OF_A if is_scaled || instruction & TO_F32 != 0 => "f32",
        ..OF_A if instruction & TO_S32 != 0 => "any",
        ..OF_A => "f16",
        OF_A..OF_SCALES => elements,
        OF_SCALES..OF_METADATA if instruction & UE8M0 != 0 => "ue8m0",
        OF_SCALES..OF_METADATA => "ue4m3",
        _ if elements == "tf32" => "1 of 2",
        _ => "2 of 4",
    };
    form(format!("mma.{name} {instruction:#x}"), "; BY ONE THREAD", &code, group, &contents)
}

/// Loads from one place, keeps what it got, and stores it at another.
fn load_and_store((shape, count): (&str, usize), is_packed: bool) -> Form {
    let split = if shape.starts_with("16x32bx2") { "i64 9, " } else { "" };
    let lanes = if shape.starts_with("16") { 16 << 16 } else { 0 };
    let code = format!(
        "%got = call <{count} x i32> @llvm.nvvm.tcgen05.ld.{shape}(ptr addrspace(6) %own, {split}i1 {is_packed})
        call void @llvm.nvvm.tcgen05.wait.ld()
        store <{count} x i32> %got, ptr addrspace(1) %result, align 4
        %there = getelementptr i8, ptr addrspace(6) %own, i32 {}
        call void @llvm.nvvm.tcgen05.st.{shape}(ptr addrspace(6) %there, {split}<{count} x i32> %got, i1 {is_packed})
        call void @llvm.nvvm.tcgen05.wait.st()",
        lanes + 32
    );
    form(format!("ld.{shape} packed={is_packed}"), "; BY EACH WARP", &code, Group::Own, &|_| "any")
}
