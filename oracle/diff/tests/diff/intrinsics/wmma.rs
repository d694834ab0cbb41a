//! Each `wmma.mma`, between the loads and the store that go with it.

use std::fmt::Write;

use warpsmith_codegen::{NvvmIntrinsic, nvvm_intrinsics};

use super::{Form, Numbers, has, launch, target_of, zeros};

/// Between two rows or columns, in bytes.
const STRIDE: usize = 160;
const WORDS: usize = 32 * STRIDE / 4;

/// Each type's name, how IR spells its register in an accumulator, and its bits.
const TYPES: [(&str, &str, usize); 11] = [
    ("bf16", "", 16),
    ("tf32", "", 32),
    ("s8", "", 8),
    ("u8", "", 8),
    ("s4", "", 4),
    ("u4", "", 4),
    ("b1", "", 1),
    ("f64", "double", 64),
    ("f16", "<2 x half>", 16),
    ("f32", "float", 32),
    ("s32", "i32", 32),
];

pub(super) fn forms() -> Vec<Form> {
    let all: Vec<NvvmIntrinsic> = nvvm_intrinsics().filter(|it| it.family == "wmma").collect();
    // PTX 6.5 took `satfinite` from the floats.
    let is_gone = |it: &NvvmIntrinsic| has(it, "satfinite") && (has(it, "f16") || has(it, "f32"));
    all.iter().filter(|it| has(it, "mma") && !is_gone(it)).map(|product| form(product, &all)).collect()
}

/// The members of a value, as arguments.
fn members(body: &mut String, value: &str, ty: &str) -> Vec<String> {
    let Some(types) = ty.strip_prefix("{ ").and_then(|it| it.strip_suffix(" }")) else {
        return vec![format!("{ty} %{value}")];
    };
    let member = |(index, member): (usize, &str)| {
        _ = writeln!(body, "%{value}{index} = extractvalue {ty} %{value}, {index}");
        format!("{member} %{value}{index}")
    };
    types.split(", ").enumerate().map(member).collect()
}

fn form(product: &NvvmIntrinsic, all: &[NvvmIntrinsic]) -> Form {
    let NvvmIntrinsic { name, result, params, .. } = product;
    let (family, rest) = name.split_once(".mma.").expect("a product");
    let layouts: Vec<&str> = rest.split('.').filter(|word| ["row", "col"].contains(word)).collect();
    let factors = TYPES.into_iter().find(|&(name, ..)| name == "f16" || has(product, name)).expect("a type");
    let sums =
        |register: &str| TYPES.into_iter().find(|(_, it, _)| !it.is_empty() && register.contains(it)).expect("a type");
    let addends = sums(&params[params.len() - 1].0);
    let mut body = String::new();
    let mut args = Vec::new();
    let mut buffers = Vec::new();
    let mut numbers = Numbers::new();
    for (matrix, layout, (ty, _, bits)) in
        [("a", layouts[0], factors), ("b", layouts[1], factors), ("c", "col", addends)]
    {
        let load = format!("{family}.load.{matrix}.{layout}.stride.{ty}");
        let fragment = &all.iter().find(|it| it.name == load).expect("a load").result;
        _ = writeln!(body, "%{matrix} = call {fragment} @{load}.p0(ptr %of_{matrix}, i32 {})", 8 * STRIDE / bits);
        args.extend(members(&mut body, matrix, fragment));
        buffers.push(numbers.buffer(ty, WORDS));
    }
    _ = writeln!(body, "%d = call {result} @{name}({})", args.join(", "));
    let results = members(&mut body, "d", result).join(", ");
    let ir = format!(
        "target triple = \"nvptx64-nvidia-cuda\"
        define ptx_kernel void @k(ptr %of_a, ptr %of_b, ptr %of_c, ptr %of_d) {{
          {body}
          call void @{family}.store.d.row.{}.p0(ptr %of_d, {results})
          ret void
        }}",
        sums(result).0
    );
    buffers.push(zeros(256));
    Form { name: name.clone(), ir, launch: launch(32, buffers), target: target_of(product) }
}
