//! The time that `diff` takes for a product of two matrices of 1024 by 1024, beside that product as native code.

use std::hint::black_box;
use std::path::Path;

use anyhow::{Context, ensure};
use warpsmith_compilers::LlvmTool;
use warpsmith_emu::Program;
use warpsmith_launch::{Contents, ElementType, Launch, RunOptions};

use crate::WARPSMITH;
use crate::measure::{Command, least_seconds};

const SIZE: usize = 1024;
/// Each block makes so many rows and columns.
const TILE: usize = 128;
/// The sums are near 10, and the kernel adds their terms in another order.
const TOLERANCE: f32 = 1e-3;

pub(crate) fn report(scratch: &Path) -> anyhow::Result<()> {
    let [ir, ptx, launch_file] = ["product.ll", "product.ptx", "product.toml"].map(|name| scratch.join(name));
    let (count, blocks) = (SIZE * SIZE, SIZE / TILE);
    let factor = format!("[[arg]]\ntype = 'f16'\nrandom = {count}\n");
    let rest = format!("[[arg]]\ntype = 'f32'\nzeros = {count}\n[[arg]]\ntype = 'u32'\nvalue = {SIZE}\n");
    let text = format!("grid = [{blocks}, {blocks}]\nblock = {TILE}\n{factor}{factor}{rest}");
    std::fs::write(&launch_file, &text)?;
    let launch = Launch::parse(&text)?;
    let inputs: Vec<Vec<f32>> = launch
        .buffers()
        .filter_map(|(_, buffer)| match &buffer.contents {
            Contents::Packed(packed) => Some(numbers(buffer.ty, packed.bytes())),
            _ => None,
        })
        .collect();
    let right = multiply(&inputs[0], &inputs[1]);
    let baseline = least_seconds(|| {
        black_box(multiply(black_box(&inputs[0]), &inputs[1]));
        Ok(())
    })?;

    println!("`diff` of a product of {SIZE} cubed, beside native code, which takes {baseline:.2} s");
    for (name, cpu) in [("mma", "sm_80"), ("wgmma", "sm_90a"), ("tcgen05.mma", "sm_100a")] {
        let clang = Command::new(LlvmTool::newest("clang")?.path)
            .with(["-O2", "--target=nvptx64-nvidia-cuda", "--cuda-feature=+ptx87", "-S", &format!("-march={cpu}")])
            .with([concat!(env!("CARGO_MANIFEST_DIR"), "/benches/ratios/product.c"), "-o"]);
        clang.clone().with([&ir]).with(["-emit-llvm"]).read()?;
        clang.with([&ptx]).read()?;
        let outcome = Program::parse(&std::fs::read_to_string(&ptx)?)?.run(&launch, &RunOptions::default())?;
        let got = numbers(ElementType::F32, &outcome.buffers.get(2).context("the product is missing")?.bytes);
        let is_right = got.iter().zip(&right).all(|(got, right)| (got - right).abs() < TOLERANCE);
        ensure!(outcome.finished() && is_right, "{name} gives another product than native code: {}", outcome.end);
        // It fails unless the verdict is `agree`.
        let diff = Command::new(WARPSMITH).with(["diff".as_ref(), &*ir, "--ptx".as_ref(), &ptx]);
        let seconds = diff.with(["--launch"]).with([&launch_file]).seconds()?;
        println!("  {name:<13}{seconds:.1} s, {:.1}x the time", seconds / baseline);
    }
    Ok(())
}

fn numbers(ty: ElementType, bytes: &[u8]) -> Vec<f32> {
    bytes.chunks(ty.size()).filter_map(|bytes| ty.to_float(ty.read(bytes))).map(|number| number as f32).collect()
}

/// A plain loop, whose sums the compiler may not regroup. `columns` is B, column by column.
fn multiply(rows: &[f32], columns: &[f32]) -> Vec<f32> {
    let sum = |row: &[f32], column: &[f32]| row.iter().zip(column).map(|(a, b)| a * b).sum();
    rows.chunks(SIZE).flat_map(|row| columns.chunks(SIZE).map(move |column| sum(row, column))).collect()
}
