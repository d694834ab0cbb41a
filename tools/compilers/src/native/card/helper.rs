//! The helper process: puts each launch on the card, runs it, and fetches what it left.

use std::ffi::c_int;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use warpsmith_launch::{Arg, BufferKey, Launch, RunOptions, TensorMap};
use warpsmith_machine::{Addressing, LaunchImage};

use super::driver::{Driver, Halt, Handle};
use super::images::Array;
use super::tensor_maps;
use crate::native::{Shortfall, unable};

/// A failed assertion, and the two that `trap` gives: an illegal instruction, and a failed launch.
const TRAPS: [c_int; 3] = [710, 715, 719];
/// An address that is illegal, misaligned or in the wrong space, and a wild jump. The watchdog's 702 and the overflow of
/// a stack, 714, are limits of this machine and no fault of the kernel.
const FAULTS: [c_int; 4] = [700, 716, 717, 718];
/// The stack of a thread, for recursion. The driver sets it aside for every thread that the card can hold, so the first
/// of these that it grants is taken.
const STACKS: [usize; 4] = [128 << 10, 64 << 10, 16 << 10, 4 << 10];
/// A compiler may widen a load that starts inside a buffer.
const SLACK: usize = 32;

/// What the parent sends.
#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub(super) tasks: Vec<Task>,
    /// Where each [`Answer`] is appended, up to the first that is not `Finished`. Standard output is the kernel's.
    pub(super) answers: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Task {
    /// Holds PTX or a cubin.
    pub(super) code: PathBuf,
    /// Of the assembler in the driver.
    pub(super) level: usize,
    pub(super) needs_stack: bool,
    /// Names its kernel, and has been admitted by the parent's limits.
    pub(super) launch: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Bytes(#[serde(with = "hex")] pub(super) Vec<u8>);

#[derive(Serialize, Deserialize)]
pub(super) enum Answer {
    /// Each buffer, and then each global.
    Finished(Vec<Bytes>),
    Trapped(String),
    Faulted(String),
    /// The driver did not take this code or launch, or did not let it finish.
    NotRun(String),
}

impl Halt {
    fn answer(self) -> Result<Answer, Shortfall> {
        match self {
            Self::Status { status, name, .. } if TRAPS.contains(&status) => Ok(Answer::Trapped(name)),
            Self::Status { status, name, .. } if FAULTS.contains(&status) => Ok(Answer::Faulted(name)),
            Self::Status { function, name, log, .. } => Ok(Answer::NotRun(format!("{function} gave {name}{log}"))),
            Self::Inexpressible(what) => Ok(Answer::NotRun(format!("the driver does not take {what}"))),
            Self::Shortfall(shortfall) => Err(shortfall),
        }
    }

    /// With no card there is no verdict at all.
    fn shortfall(self) -> Shortfall {
        match self {
            Self::Status { function, name, .. } => unable(format!("{function} gave {name}")),
            Self::Inexpressible(what) => unable(what),
            Self::Shortfall(shortfall) => shortfall,
        }
    }
}

pub(in crate::native) fn serve(input: &[u8]) -> Result<(), Shortfall> {
    let request: Request = serde_json::from_slice(input).map_err(unable)?;
    let driver = Driver::open().map_err(Halt::shortfall)?;
    let mut answers = File::options().append(true).open(&request.answers).map_err(unable)?;
    for task in &request.tasks {
        let answer = run(&driver, task).map(Answer::Finished).or_else(Halt::answer)?;
        answers.write_all(&serde_json::to_vec(&answer).map_err(unable)?).map_err(unable)?;
        if !matches!(answer, Answer::Finished(_)) {
            break;
        }
    }
    Ok(())
}

/// Where a buffer or a global is on the card.
enum Home {
    Buffer(u64, usize),
    Variable(u64, usize),
    Image(Array),
}

/// Addresses from `from` up to and with `from + size` stand for those from `to` on.
struct Move {
    from: u64,
    to: u64,
    size: u64,
}

fn run(driver: &Driver, task: &Task) -> Result<Vec<Bytes>, Halt> {
    let launch = Launch::parse(&task.launch).map_err(unable)?;
    let mut options = RunOptions::default();
    (options.limits.memory, options.limits.threads) = (u64::MAX, u64::MAX);
    let image = LaunchImage::new(&launch, &options, Addressing::Wide).map_err(unable)?;
    let module = driver.load_module(fs::read(&task.code).map_err(unable)?, task.level)?;
    if task.needs_stack {
        driver.set_stack(&STACKS);
    }
    let homes = place(driver, module, &launch, &image)?;
    let (mut there, mut back) = (Vec::new(), Vec::new());
    for (home, &(address, _)) in homes.iter().zip(&image.buffers) {
        match *home {
            Home::Buffer(to, size) => {
                there.push(Move { from: address, to, size: size as u64 });
                back.push(Move { from: to, to: address, size: size as u64 });
            }
            // A handle is a small number, so it cannot be recognised among results.
            Home::Image(ref array) => there.push(Move { from: address, to: array.handle, size: 0 }),
            Home::Variable(..) => {}
        }
    }
    for (home, bytes) in homes.iter().zip(image.buffers.iter().map(|(_, buffer)| &buffer.bytes).chain(&image.globals)) {
        match *home {
            Home::Buffer(address, size) | Home::Variable(address, size) => {
                driver.write(address, &relocated(&bytes[..bytes.len().min(size)], &there))?;
            }
            Home::Image(ref array) => array.write(driver, bytes)?,
        }
    }
    let argument = |(arg, bytes): (&Arg, &Vec<u8>)| match (arg, relocated(bytes, &there)) {
        (Arg::Value(value), bytes) if value.is_tensor_map() => {
            tensor_maps::encode(driver, &TensorMap(std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))))
        }
        (_, bytes) => Ok(bytes),
    };
    driver.launch(
        module,
        &launch,
        launch.args.iter().zip(&image.arguments).map(argument).collect::<Result<_, _>>()?,
    )?;
    let fetch = |home: Home| match home {
        Home::Buffer(address, size) => {
            let bytes = driver.read(address, size)?;
            driver.free(address).map(|()| relocated(&bytes, &back))
        }
        Home::Variable(address, size) => Ok(relocated(&driver.read(address, size)?, &back)),
        Home::Image(array) => array.take(driver),
    };
    let results = homes.into_iter().map(|home| fetch(home).map(Bytes)).collect::<Result<_, _>>()?;
    driver.unload(module).map(|()| results)
}

/// A home for each buffer, and then for each global.
fn place(driver: &Driver, module: Handle, launch: &Launch, image: &LaunchImage) -> Result<Vec<Home>, Halt> {
    let mut homes = Vec::new();
    for (_, buffer) in &image.buffers {
        homes.push(match &buffer.key {
            BufferKey::Memory(name) if let Some(image) = launch.images.get(name) => {
                // A reference is a variable of the module, and would be left unbound.
                if driver.has_reference(module, name)? {
                    return Err(Halt::Inexpressible("a texture or a surface that is a variable of the module"));
                }
                Home::Image(Array::new(driver, image, buffer.ty)?)
            }
            _ => Home::Buffer(driver.allocate(buffer.bytes.len() + SLACK)?, buffer.bytes.len()),
        });
    }
    for global in &launch.globals {
        let (address, size) = driver.variable(module, &global.name)?;
        homes.push(Home::Variable(address, size));
    }
    Ok(homes)
}

/// Moves each aligned word that points into one of the buffers.
fn relocated(bytes: &[u8], moves: &[Move]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for word in bytes.as_chunks_mut::<8>().0 {
        let address = u64::from_le_bytes(*word);
        if let Some(Move { from, to, .. }) = moves.iter().find(|it| address.wrapping_sub(it.from) <= it.size) {
            *word = (address - from + to).to_le_bytes();
        }
    }
    bytes
}
