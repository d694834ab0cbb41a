//! Reductions that find an extreme value and its index: first in each thread, then in a warp or a block.

use super::{Random, definition};

struct Reduction<'a> {
    name: &'a str,
    value: &'static str,
    index: &'static str,
    /// The comparison that a better value passes.
    order: char,
    prefers_first: bool,
    update: Update,
}

/// How a better candidate takes the place of the best.
#[derive(Clone, Copy)]
enum Update {
    Branch,
    Select,
    /// By a function on pairs.
    Function,
}

pub(super) fn write(name: &str, random: &mut Random) -> String {
    let reduction = Reduction {
        name,
        value: random.pick(&["float", "float", "double", "int"]),
        index: random.pick(&["int", "int", "unsigned", "size_t", "long long"]),
        order: random.pick(&['<', '>']),
        prefers_first: random.percent(50),
        update: random.pick(&[Update::Branch, Update::Select, Update::Function]),
    };
    let Reduction { value, index, order, .. } = reduction;
    let restrict = random.restrict();
    let parameters = [
        format!("const {value} *{restrict}in"),
        format!("{value} *{restrict}values"),
        format!("{index} *{restrict}indices"),
        format!("{index} n"),
        format!("{index} pitch"),
    ];
    let worst = if order == '<' { "2000000000" } else { "-2000000000" };
    let body = format!("{name}_pair best = {{{worst}, 0}};\n{}", reduction.body(random));
    format!(
        "struct {name}_pair {{ {value} value; {index} index; }};\n\
         static __device__ {name}_pair {name}_better({name}_pair best, {name}_pair other) {{\n\
         return {} ? other : best;\n}}\n{}",
        reduction.is_better(),
        definition(name, &parameters, &body)
    )
}

impl Reduction<'_> {
    fn body(&self, random: &mut Random) -> String {
        let thread = "blockIdx.x * blockDim.x + threadIdx.x";
        let (first, step, cell, is_alone) = random.pick(&[
            (thread, "blockDim.x * gridDim.x", "in[i]", false),
            ("threadIdx.x", "blockDim.x", "in[blockIdx.x * pitch + i]", false),
            ("threadIdx.x", "256", "(in + blockIdx.x * pitch)[i]", false),
            ("0", "1", "in[own * pitch + i]", true),
            ("0", "1", "in[i * pitch + own]", true),
        ]);
        let candidate = match random.pick(&["plain", "plain", "magnitude", "distance"]) {
            "magnitude" => format!("abs({cell})"),
            "distance" => format!("({cell} - in[0]) * ({cell} - in[0])"),
            _ => cell.into(),
        };
        let index = self.index;
        let pragma = random.pick(&["", "", "#pragma unroll 4\n"]);
        let mut text = format!("const {index} own = {thread};\n");
        text += &format!("{pragma}for ({index} i = {first}; i < n; i += {step}) {}", self.consider(&candidate, "i"));
        if is_alone {
            return text + "values[own] = best.value;\nindices[own] = best.index;\n";
        }
        text += &match random.pick(&["warp", "warps", "tree"]) {
            "warp" => self.in_warp(random),
            "warps" => self.in_warp(random) + &self.between_warps() + &self.in_warp(random),
            _ => self.in_tree(random),
        };
        text + "if (threadIdx.x == 0) {\nvalues[blockIdx.x] = best.value;\nindices[blockIdx.x] = best.index;\n}\n"
    }

    fn in_warp(&self, random: &mut Random) -> String {
        let shuffle = random.pick(&["__shfl_down_sync", "__shfl_xor_sync"]);
        let [value, index] = ["value", "index"].map(|part| format!("{shuffle}(~0u, best.{part}, lanes)"));
        format!("for (int lanes = 16; lanes > 0; lanes /= 2) {}", self.consider(&value, &index))
    }

    fn between_warps(&self) -> String {
        format!(
            "__shared__ {}_pair warps[32];\nif (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = best;\n\
             __syncthreads();\nif (threadIdx.x >= 32) return;\n\
             if (threadIdx.x < blockDim.x / 32) best = warps[threadIdx.x];\n",
            self.name
        )
    }

    fn in_tree(&self, random: &mut Random) -> String {
        let Reduction { value, index, .. } = self;
        let half = random.pick(&["blockDim.x / 2", "128"]);
        let publish = "tree_values[threadIdx.x] = best.value;\ntree_indices[threadIdx.x] = best.index;\n";
        let consider = self.consider("tree_values[threadIdx.x + s]", "tree_indices[threadIdx.x + s]");
        format!(
            "__shared__ {value} tree_values[256];\n__shared__ {index} tree_indices[256];\n{publish}__syncthreads();\n\
             for (unsigned s = {half}; s > 0; s >>= 1) {{\nif (threadIdx.x < s) {{\n{consider}{publish}}}\n\
             __syncthreads();\n}}\n"
        )
    }

    fn is_better(&self) -> String {
        let tie = if self.prefers_first { " || (other.value == best.value && other.index < best.index)" } else { "" };
        format!("(other.value {} best.value{tie})", self.order)
    }

    /// A block that keeps this candidate if it is better.
    fn consider(&self, value: &str, index: &str) -> String {
        let (name, is_better) = (self.name, self.is_better());
        let update = match self.update {
            Update::Branch => format!("if {is_better} best = other;"),
            Update::Select => format!(
                "const bool wins = {is_better};\n\
                 best.value = wins ? other.value : best.value;\nbest.index = wins ? other.index : best.index;"
            ),
            Update::Function => format!("best = {name}_better(best, other);"),
        };
        format!("{{\nconst {name}_pair other = {{{value}, {index}}};\n{update}\n}}\n")
    }
}
