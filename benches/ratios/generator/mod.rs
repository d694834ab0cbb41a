//! Seeded CUDA kernels, in the many ways that people write them. They are compiled and measured, and never run.

mod copy;
mod grid;
mod reduction;
mod stencil;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

/// The source of one kernel. Whatever else it declares has the kernel's name in its own, so kernels can share a file.
pub(crate) struct Kernel {
    pub name: String,
    pub source: String,
}

/// The kernel of this `number` in the series of `seed`.
pub(crate) fn kernel(seed: u64, number: u32) -> Kernel {
    let mut random = Random(Pcg32::seed_from_u64(seed.rotate_left(32) ^ u64::from(number)));
    let (kind, write): (_, fn(&str, &mut Random) -> String) = match number % 8 {
        0 => ("reduction", reduction::write),
        1 => ("copy", copy::write),
        _ => ("stencil", stencil::write),
    };
    let name = format!("{kind}_{number}");
    Kernel { source: write(&name, &mut random), name }
}

struct Random(Pcg32);

impl Random {
    /// One of `choices`. To make one more likely, repeat it.
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.random_range(0..choices.len())]
    }

    fn percent(&mut self, chance: u32) -> bool {
        self.0.random_ratio(chance, 100)
    }

    fn restrict(&mut self) -> &'static str {
        self.pick(&["", "__restrict__ "])
    }
}

fn definition(name: &str, parameters: &[String], body: &str) -> String {
    format!("extern \"C\" __global__ void {name}({}) {{\n{body}}}\n", parameters.join(", "))
}

fn join(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    parts.into_iter().collect::<Vec<_>>().join(separator)
}
