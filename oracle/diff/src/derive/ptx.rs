//! Guesses a launch for PTX or machine code, whose parameters say little: one that is as wide as an address is taken for one.

use warpsmith_emu::Program;
use warpsmith_launch::{Arg, Buffer, ElementType, End, FaultKind, Launch, LaunchError, Outcome, RunOptions, Value};
use warpsmith_ptx::{Directive, Function, Space, Type, Variable};
use warpsmith_sass::Estimate;

use super::fixed_by;
use super::guess::{MAX_SIZE, Room, argument_name};
use super::search::{MAX_ADJUSTMENTS, MAX_STEPS};
use crate::{Error, Settings};

/// The value of each parameter that is a number. As a size or a stride, it keeps vector accesses aligned.
const COUNT: u32 = 16;
/// More than one warp.
const THREADS: u32 = 64;
/// The elements that a buffer starts with.
const FIRST_ELEMENTS: u64 = 64;

/// `given` if it is whole. Else a launch that has what `given` fixes, for the kernel that it names or the only one:
/// small numbers, and zeroed buffers that have grown to what the kernel touches.
pub fn derive_ptx_launch(program: &Program, given: Option<&Launch>, settings: &Settings) -> Result<Launch, Error> {
    let module = program.module();
    let mut launch = fixed_by(given);
    let kernels: Vec<&str> = program.kernels().collect();
    let name = kernels[launch.pick_kernel(&kernels)?];
    let Some(kernel) = module.functions().find(|it| it.name == name && it.body.is_some()) else { return Ok(launch) };
    if given == Some(&launch) && (!launch.may_be_partial() || kernel.params.is_empty()) {
        return Ok(launch);
    }
    launch.kernel = Some(name.into());
    if std::mem::take(&mut launch.omitted).block {
        launch.block = block(kernel);
    }
    let has_dynamic_shared = launch.shared_bytes == 0
        && module.variables().any(|it| it.space == Space::Shared && it.dimensions.first() == Some(&None));
    let address_bits = program.address_bits();
    let arguments = |room: &Room| {
        kernel.params.iter().enumerate().map(|(position, it)| argument(it, position, address_bits, room)).collect()
    };
    grown(launch, has_dynamic_shared, arguments, settings, |launch, options| program.run(launch, options))
}

/// As [`derive_ptx_launch`]. A cubin gives only the size of each parameter, so every number is taken for an integer.
pub fn derive_cubin_launch(
    program: &warpsmith_sass::Program,
    given: Option<&Launch>,
    settings: &Settings,
) -> Result<Launch, Error> {
    let mut launch = fixed_by(given);
    let kernels: Vec<&str> = program.kernels().collect();
    let index = launch.pick_kernel(&kernels)?;
    let Some(signature) = program.signatures().nth(index) else { return Ok(launch) };
    if given == Some(&launch) && (!launch.may_be_partial() || signature.parameter_sizes.is_empty()) {
        return Ok(launch);
    }
    launch.kernel = Some(kernels[index].into());
    if std::mem::take(&mut launch.omitted).block {
        launch.block = fitting_block(signature.required_block, signature.largest_block);
    }
    let argument = |room: &Room, position, size| match ElementType::unsigned(size) {
        Some(ElementType::U64) => buffer(position, room),
        Some(ty) => Arg::Value(Value::from_bits(ty, [COUNT.into()])),
        None => zeros(size as u64),
    };
    let sizes = &signature.parameter_sizes;
    let arguments = |room: &Room| sizes.iter().enumerate().map(|(at, &size)| argument(room, at, size)).collect();
    let run = |launch: &Launch, options: &RunOptions| Ok(program.run(launch, options, Estimate::Nearest)?.outcome);
    // Nor does it say whether the kernel has dynamic shared memory.
    let has_dynamic_shared = launch.shared_bytes == 0;
    grown(launch, has_dynamic_shared, arguments, settings, run)
}

/// `launch` with its `arguments`, once its memory has grown to what the kernel touches.
fn grown(
    mut launch: Launch,
    has_dynamic_shared: bool,
    arguments: impl Fn(&Room) -> Vec<Arg>,
    settings: &Settings,
    run: impl Fn(&Launch, &RunOptions) -> Result<Outcome, LaunchError>,
) -> Result<Launch, Error> {
    let mut options = settings.run;
    options.limits.steps = options.limits.steps.min(MAX_STEPS);
    let mut room = Room::default();
    for _ in 0..MAX_ADJUSTMENTS {
        launch.args = arguments(&room);
        if has_dynamic_shared {
            launch.shared_bytes = room.shared_bytes;
        }
        let End::Fault(fault) = run(&launch, &options)?.end else { break };
        if fault.kind != FaultKind::OutOfBounds || !room.grow(&launch, fault.access.as_ref()) {
            break;
        }
    }
    Ok(launch)
}

fn block(kernel: &Function) -> [u32; 3] {
    let sizes = |name: &str| {
        kernel.directives.iter().find_map(|directive| match directive {
            Directive::Numbers(found, sizes) if found == name => {
                Some([0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |&size| size.try_into().unwrap_or(u32::MAX))))
            }
            _ => None,
        })
    };
    fitting_block(sizes("reqntid"), sizes("maxntid"))
}

/// What `.reqntid` asks for, or as many threads as `.maxntid` allows.
fn fitting_block(required: Option<[u32; 3]>, largest: Option<[u32; 3]>) -> [u32; 3] {
    let most = largest.map_or(THREADS, |sizes| sizes.into_iter().fold(1, u32::saturating_mul));
    required.unwrap_or([most.clamp(1, THREADS), 1, 1])
}

fn buffer(position: usize, room: &Room) -> Arg {
    let elements = room.extent(&argument_name(position)).size / 4;
    Arg::Buffer(Buffer::zeros(ElementType::U32, elements.max(FIRST_ELEMENTS)))
}

/// A structure of so many bytes.
fn zeros(size: u64) -> Arg {
    Arg::Value(Value::from_bits(ElementType::U8, (0..size.min(MAX_SIZE)).map(|_| 0)))
}

fn argument(parameter: &Variable, position: usize, address_bits: u32, room: &Room) -> Arg {
    let bytes = u64::from(parameter.ty.size());
    let lengths = parameter.dimensions.iter().flatten();
    let count = lengths.fold(u64::from(parameter.lanes), |count, &length| count.saturating_mul(length));
    let ty = match parameter.ty {
        _ if parameter.pointer.is_some_and(|it| it.space == Some(Space::Shared)) => {
            return Arg::Shared(room.shared_bytes);
        }
        _ if count != 1 => return zeros(bytes.saturating_mul(count)),
        Type::F32 => ElementType::F32,
        Type::F64 => ElementType::F64,
        _ if 8 * bytes == u64::from(address_bits) => return buffer(position, room),
        _ => ElementType::unsigned(bytes as usize).unwrap_or(ElementType::U64),
    };
    Arg::Value(Value::from_bits(ty, [ty.float_bits(COUNT.into()).unwrap_or(COUNT.into())]))
}
