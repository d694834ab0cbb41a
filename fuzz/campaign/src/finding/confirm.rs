//! A program in C, for the driver API, that makes a launch on a card and looks at the element that went wrong.

use serde::Serialize;
use warpsmith_diff::Evidence;
use warpsmith_launch::{Arg, BufferKey, Contents, Element, ElementType, Launch};

use crate::{Error, templates};

/// Numbers that the program has as an array.
#[derive(Serialize)]
struct Array {
    /// Of the variable that has its address on the card, or of the array itself if it is an argument.
    name: String,
    bits: usize,
    /// As expressions.
    elements: Vec<String>,
    /// How many bytes to allocate for it.
    size: Option<u64>,
    /// As a string of C, the variable of the module that it is for.
    symbol: Option<String>,
}

/// No name of the launch becomes a name in C.
fn variable(launch: &Launch, key: &BufferKey) -> Option<String> {
    Some(match key {
        BufferKey::Arg(position) => format!("argument{position}"),
        BufferKey::Memory(name) => format!("memory{}", launch.memories.iter().position(|it| it.name == *name)?),
        BufferKey::Global(name) => format!("global{}", launch.globals.iter().position(|it| it.name == *name)?),
    })
}

fn array(launch: &Launch, key: &BufferKey, ty: ElementType, elements: &[Element]) -> Option<Array> {
    let expression = |element: &Element| match element {
        Element::Bits(bits) => Some(format!("{bits:#x}")),
        Element::Address { memory, offset } => {
            Some(format!("{} + {offset}", variable(launch, &BufferKey::Memory(memory.to_string()))?))
        }
    };
    let elements = elements.iter().map(expression).collect::<Option<_>>()?;
    Some(Array { name: variable(launch, key)?, bits: 8 * ty.size(), elements, size: None, symbol: None })
}

/// `None` for a launch that `cuLaunchKernel` cannot make from plain memory.
pub(super) fn program(kernel: &str, launch: &Launch, evidence: &Evidence) -> Option<Result<String, Error>> {
    if launch.has_images() || launch.has_tensor_map() || launch.cluster.is_some() {
        return None;
    }
    let mut memories = Vec::new();
    for (key, buffer) in launch.buffers() {
        memories
            .push(Array { size: Some(buffer.size()), ..array(launch, &key, buffer.ty, &buffer.contents.listed())? });
    }
    for global in &launch.globals {
        let zeros = vec![Element::Bits(0); global.contents.as_ref().map_or(0, Contents::count) as usize];
        let elements = global.contents.as_ref().map(Contents::listed).filter(|listed| !listed.is_empty());
        let elements = elements.unwrap_or(zeros.into());
        let array = array(launch, &BufferKey::Global(global.name.clone()), global.ty, &elements)?;
        memories.push(Array { symbol: Some(format!("{:?}", global.name)), ..array });
    }
    let mut values = Vec::new();
    for (position, arg) in launch.args.iter().enumerate() {
        match arg {
            Arg::Value(value) => values.push(array(launch, &BufferKey::Arg(position), value.ty, &value.elements)?),
            Arg::Buffer(_) => {}
            Arg::Shared(_) => return None,
        }
    }
    let wrong = match evidence {
        Evidence::Value(mismatch) => Some(serde_json::json!({
            "name": variable(launch, &mismatch.key)?,
            "offset": mismatch.index * mismatch.ty.size(),
            "size": mismatch.ty.size(),
            "expected": format!("{:#x}", mismatch.expected),
            "got": format!("{:#x}", mismatch.got),
        })),
        _ => None,
    };
    Some(templates::CONFIRM.render(&serde_json::json!({
        "kernel": format!("{kernel:?}"),
        "memories": memories,
        "values": values,
        "arguments": launch.args.len(),
        "shape": ([launch.grid, launch.block].concat()),
        "shared": launch.shared_bytes,
        "wrong": wrong,
    })))
}
