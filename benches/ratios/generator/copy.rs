//! Copies of whole structs, of some tens to some hundreds of bytes.

use super::{Random, definition, join};

/// What is done with the records, whose type is `T`. Each has a `key`.
const BODIES: [&str; 10] = [
    "out[i] = in[i];",
    "out[i] = in[order[i]];",
    "out[order[i]] = in[i];",
    "T item = in[i];\nitem.key += order[i];\nout[i] = item;",
    "const T item = out[i];\nout[i] = out[order[i]];\nout[order[i]] = item;",
    "if (in[i].key > 0) out[atomicAdd(order, 1)] = in[i];",
    "out[i] = in[2 * i].key < in[2 * i + 1].key ? in[2 * i] : in[2 * i + 1];",
    "T item = given;\nitem.key = i;\nout[i] = item;",
    "__shared__ T stage[32];\nstage[threadIdx.x] = in[i];\n__syncthreads();\nout[i] = stage[31 - threadIdx.x];",
    "T best = in[i];\nfor (int j = 0; j < order[i]; j++)\nif (in[j].key > best.key) best = in[j];\nout[i] = best;",
];

pub(super) fn write(name: &str, random: &mut Random) -> String {
    let count = random.pick(&[1, 2, 3, 4, 6]);
    let member = |number| {
        let ty = random.pick(&["float", "float", "int", "double", "float4", "float3", "short", "char", "long long"]);
        let lengths: &[u32] = if ty.starts_with("float") && ty != "float" { &[1, 2, 4] } else { &[1, 3, 4, 8, 16] };
        format!("{ty} member_{number}[{}];\n", random.pick(lengths))
    };
    let members = join((0..count).map(member), "");
    let alignment = random.pick(&["", "", "__align__(16) "]);
    let index = random.pick(&["int", "int", "unsigned", "size_t"]);
    let restrict = random.restrict();
    let parameters = [
        format!("const {name}_record *{restrict}in"),
        format!("{name}_record *{restrict}out"),
        format!("int *{restrict}order"),
        format!("{index} n"),
        format!("{name}_record given"),
    ];
    let first = format!("{index} i = blockIdx.x * blockDim.x + threadIdx.x");
    let header = match random.percent(30) {
        true => format!("for ({first}; i < n; i += blockDim.x * gridDim.x)"),
        false => format!("{first};\nif (i < n)"),
    };
    let body = format!("using T = {name}_record;\n{header} {{\n{}\n}}\n", random.pick(&BODIES));
    format!("struct {alignment}{name}_record {{\nint key;\n{members}}};\n{}", definition(name, &parameters, &body))
}
