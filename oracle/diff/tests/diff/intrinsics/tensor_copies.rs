//! The tensor copies that only sm_107 has, each with the signature that the back end has.

use warpsmith_codegen::{NvvmIntrinsic, nvvm_intrinsics};
use warpsmith_launch::Launch;

use super::{Form, NEWEST, has, target_of};

const FRAME: &str = include_str!("../../intrinsics/tensor-copy.ll");
const SHAPE: [usize; 5] = [4, 3, 2, 2, 2];
const BOX: [usize; 5] = [4, 2, 2, 1, 2];
const PIXELS: usize = 5;
/// In bytes.
const ROW: usize = 16;

pub(super) fn forms() -> Vec<Form> {
    let is_copy = |it: &NvvmIntrinsic| ["g2s", "s2g", "reduce"].iter().any(|word| has(it, word));
    nvvm_intrinsics().filter(|it| is_copy(it) && target_of(it) == NEWEST).map(|it| form(&it)).collect()
}

/// The keys of the map after its shape, and how many rows a copy takes.
fn box_of(intrinsic: &NvvmIntrinsic, rank: usize) -> (String, usize) {
    if has(intrinsic, "im2col") {
        let corner = vec![0; rank - 2];
        let keys = format!("box = [4, {PIXELS}], lower = {corner:?}, upper = {corner:?}");
        (keys, if has(intrinsic, "128") { 128 } else { PIXELS })
    } else if has(intrinsic, "gather4") || has(intrinsic, "scatter4") {
        ("box = [4, 1]".into(), 4)
    } else {
        (format!("box = {:?}", &BOX[..rank]), BOX[1..rank].iter().product())
    }
}

/// The first arguments. The rest are 0.
fn arguments(intrinsic: &NvvmIntrinsic, rank: usize) -> Vec<&'static str> {
    let mut values = vec![if intrinsic.params[0].0.contains('7') { "%far" } else { "@tile" }];
    values.extend(has(intrinsic, "g2s").then_some("@landed"));
    values.push("%map");
    values.extend(has(intrinsic, "override").then_some("%other"));
    if has(intrinsic, "dim") {
        values.extend(&["3", "2", "1", "2", "2"][..rank]);
        values.extend(&["2", "5", "11", "23"][..rank - 1]);
    } else if has(intrinsic, "gather4") || has(intrinsic, "scatter4") {
        values.extend(["0", "2", "7", "0", "1"]);
    } else {
        values.extend(["0", "1"].iter().take(rank));
    }
    values
}

fn form(intrinsic: &NvvmIntrinsic) -> Form {
    let rank = (1..=SHAPE.len()).find(|rank| has(intrinsic, &format!("{rank}d"))).expect("a rank");
    let (keys, rows) = box_of(intrinsic, rank);
    let values = arguments(intrinsic, rank).into_iter().chain(std::iter::repeat("0"));
    let args: Vec<String> =
        intrinsic.params.iter().zip(values).map(|((ty, _), value)| format!("{ty} {value}")).collect();
    let mut body = format!("call void @{}({})", intrinsic.name, args.join(", "));
    if has(intrinsic, "g2s") {
        body += &format!("\ncall void @wait(i32 {})", rows * ROW);
    }
    let launch = format!(
        "memory = [{{ name = 'table', type = 'u32', random = 96 }}]
        arg = [
          {{ tensor_map = {{ memory = 'table', shape = {:?}, {keys} }} }},
          {{ type = 'u32', random = 32800 }},
          {{ type = 'u32', zeros = 576 }},
        ]",
        &SHAPE[..rank]
    );
    let launch = Launch::parse(&launch).expect("a valid launch");
    Form { name: intrinsic.name.clone(), ir: FRAME.replace("; BODY", &body), launch, target: NEWEST }
}
