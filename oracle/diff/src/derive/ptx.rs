//! Guesses a launch for PTX, whose parameters say little: one that is as wide as an address is taken for one.

use warpsmith_emu::Program;
use warpsmith_launch::{Arg, Buffer, ElementType, End, FaultKind, Launch, Value};
use warpsmith_ptx::{Type, Variable};

use super::guess::{BLOCKS, MAX_ADJUSTMENTS, MAX_STEPS};
use super::inputs::MAX_SIZE;
use crate::{Error, Settings};

/// The value of each parameter that is a number.
const COUNT: u32 = 4;

/// A launch for the one kernel of `program`: small numbers, and zeroed buffers that have grown to what it touches.
pub fn derive_ptx_launch(program: &Program, settings: &Settings) -> Result<Launch, Error> {
    let (module, mut launch, mut options) = (program.module(), Launch::default(), settings.run);
    let kernels: Vec<&str> = program.kernels().collect();
    let name = kernels[launch.pick_kernel(&kernels)?];
    let parameters =
        module.functions().find(|function| function.name == name).into_iter().flat_map(|kernel| &kernel.params);
    launch.args = parameters.map(|parameter| argument(parameter, module.address_size.unwrap_or(32))).collect();
    (launch.kernel, launch.block[0]) = (Some(name.into()), BLOCKS[0]);
    options.limits.steps = options.limits.steps.min(MAX_STEPS);
    for _ in 0..MAX_ADJUSTMENTS {
        let End::Fault(fault) = program.run(&launch, &options)?.end else { break };
        let past_end =
            fault.access.filter(|it| fault.kind == FaultKind::OutOfBounds && (0..MAX_SIZE as i64).contains(&it.offset));
        let Some((access, buffer)) = past_end.as_ref().and_then(|it| Some((it, launch.buffer_mut(&it.buffer)?))) else {
            break;
        };
        *buffer = Buffer::zeros(ElementType::U32, (access.offset as u64 + access.size).next_power_of_two());
    }
    Ok(launch)
}

fn argument(parameter: &Variable, address_bits: u32) -> Arg {
    let bytes = u64::from(parameter.ty.size());
    let count = parameter
        .dimensions
        .iter()
        .flatten()
        .fold(u64::from(parameter.lanes), |count, &length| count.saturating_mul(length));
    let ty = match parameter.ty {
        _ if count != 1 => {
            return Arg::Value(Value::from_bits(
                ElementType::U8,
                (0..bytes.saturating_mul(count).min(MAX_SIZE)).map(|_| 0),
            ));
        }
        Type::F32 => ElementType::F32,
        Type::F64 => ElementType::F64,
        _ if 8 * bytes == u64::from(address_bits) => {
            return Arg::Buffer(Buffer::zeros(ElementType::U32, BLOCKS[0].into()));
        }
        _ => ElementType::unsigned(bytes as usize).unwrap_or(ElementType::U64),
    };
    Arg::Value(Value::from_bits(ty, [ty.float_bits(COUNT.into()).unwrap_or(COUNT.into())]))
}
