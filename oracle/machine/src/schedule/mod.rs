//! Runs a launch on an executor. The same launch, program and seed always give the same run.

mod cores;
mod grid;
mod plan;
mod slice;
mod warp;

use warpsmith_launch::{Allowance, End, FaultKind, Launch, LaunchError, Outcome, RunOptions, Synchroniser, TraceStep};

pub use self::cores::on_cores;
pub(crate) use self::grid::BlockState;
pub(crate) use self::plan::Plan;
pub(crate) use self::slice::{Expiry, Slice};
pub(crate) use self::warp::merge;
pub use self::warp::{Group, Position, Warp};
use crate::order::Replay;
use crate::stop::Reason;
use crate::{Device, Loader, Machine, Mask, Profile, Site, Stop, Tag};

/// A spin on a weak load is looked for within so many steps.
const MOST_STEPS_TO_A_SPIN: u64 = 1 << 22;

/// Gives instructions their meaning.
pub trait InstructionSet {
    /// All that the executor keeps for one warp.
    type Registers;

    /// Declares and initialises the module's variables, and reads the arguments. The machine may start the run
    /// again, and then calls this again with a new machine: keep nothing from the run before.
    fn load(&mut self, loader: &mut Loader<'_, '_>) -> Result<(), Stop>;

    /// Makes the registers of the machine's running warp, and says where its lanes start.
    fn start(&mut self, machine: &mut Machine<'_>, warp: &Warp) -> Result<(Self::Registers, Position), Stop>;

    /// Runs `group` until each of its lanes has been given back to `warp`. Call [`Machine::enter`] at each basic block.
    fn run(
        &mut self,
        machine: &mut Machine<'_>,
        warp: &mut Warp,
        registers: &mut Self::Registers,
        group: Group,
    ) -> Result<(), Stop>;

    /// Takes the registers of a warp that has exited, perhaps to use them for the next.
    fn retire(&mut self, _machine: &mut Machine<'_>, _registers: Self::Registers) {}

    /// A hash of all that decides what the running warp does next, but for memory. With none, a loop round the test of an
    /// mbarrier is never taken for a deadlock.
    fn fingerprint(&self, _machine: &Machine<'_>, _registers: &Self::Registers) -> Option<u64> {
        None
    }

    /// The instruction at `at`.
    fn site(&self, at: Position) -> Site;

    /// The line of an instruction in the program's text, or 0 if it has none. Only reports need this.
    fn line(&self, site: Site) -> u32;

    /// What the tags of a buffer of the outcome allow, sorted. Called only where a tag was set. An error, for a racy
    /// value that has reached an output, ends a run that had finished.
    fn allowed(&mut self, _bytes: &[u8], _tags: &[Tag]) -> Result<Vec<Allowance>, Stop> {
        Ok(Vec::new())
    }
}

/// Runs `launch` to its end on a new device. The error is a launch that is beyond the limits or does not fit the kernel.
pub fn execute<E: InstructionSet>(
    executor: &mut E,
    launch: &Launch,
    options: &RunOptions,
    profile: Profile,
) -> Result<Outcome, LaunchError> {
    let (machine, end) = run(&Device::default(), executor, launch, options, profile)?;
    Ok(conclude(executor, machine, end))
}

impl Device {
    /// As [`execute`], but the launch finds global memory as the last one that finished left it.
    pub fn launch<E: InstructionSet>(
        &mut self,
        executor: &mut E,
        launch: &Launch,
        options: &RunOptions,
        profile: Profile,
    ) -> Result<Outcome, LaunchError> {
        let (machine, end) = run(self, executor, launch, options, profile)?;
        let left = machine.memory.device();
        let outcome = conclude(executor, machine, end);
        if outcome.finished() {
            *self = left;
        }
        Ok(outcome)
    }
}

fn is_race(end: &End) -> bool {
    matches!(end, End::Fault(fault) if fault.kind == FaultKind::Race)
}

/// A weak load never ends a turn, so a thread that spins on one keeps the store that it waits for from running. A run
/// that does not end is therefore followed by a short one in which weak loads do, to see whether that is a race.
fn run<'a, E: InstructionSet>(
    device: &Device,
    executor: &mut E,
    launch: &'a Launch,
    options: &RunOptions,
    profile: Profile,
) -> Result<(Machine<'a>, End), LaunchError> {
    options.limits.admit(launch)?;
    let (machine, end) = run_to_the_end(device, executor, launch, options, profile, Replay::default())?;
    let has_several_threads = launch.threads_per_block() > 1 || launch.blocks() > 1;
    if matches!(end, End::OutOfSteps { .. }) && machine.seems_to_spin() && profile.checks.races && has_several_threads {
        drop(machine);
        let mut short = *options;
        short.limits.steps = (options.limits.steps / 4).min(MOST_STEPS_TO_A_SPIN);
        let (mut machine, polled) =
            run_to_the_end(device, executor, launch, &short, profile, Replay::with_weak_polls())?;
        if is_race(&polled) {
            return Ok((machine, polled));
        }
        machine.options = *options;
        machine.steps_left = 0;
        return Ok((machine, end));
    }
    Ok((machine, end))
}

/// Makes attempts until one has known from its start all that the race detector learns.
fn run_to_the_end<'a, E: InstructionSet>(
    device: &Device,
    executor: &mut E,
    launch: &'a Launch,
    options: &RunOptions,
    profile: Profile,
    mut replay: Replay,
) -> Result<(Machine<'a>, End), LaunchError> {
    let mut is_replay = false;
    loop {
        let mut machine = Machine::new(device, launch, options, profile, replay);
        if is_replay {
            machine.order.start_replay();
        }
        let end = match attempt(executor, &mut machine) {
            Ok(()) => End::Finished,
            Err(stop) => end_of(executor, &machine, stop)?,
        };
        if !machine.order.must_restart {
            if end == End::Finished && is_replay && machine.order.replay.has_lost_races() {
                return Ok((
                    machine,
                    End::NotModelled { what: "so many loads that race with later stores".into(), line: 0 },
                ));
            }
            if is_replay || is_race(&end) || machine.order.replay.overtaken_loads() == 0 {
                return Ok((machine, end));
            }
            is_replay = true;
        }
        replay = machine.order.replay;
    }
}

fn attempt<E: InstructionSet>(executor: &mut E, machine: &mut Machine<'_>) -> Result<(), Stop> {
    let loader = &mut Loader(machine);
    loader.place_launch()?;
    executor.load(loader)?;
    loader.bind_globals()?;
    loader.tag_unset_variables()?;
    grid::run_grid(executor, machine)?;
    machine.race_in_results().map_or(Ok(()), |fault| Err(fault.into()))
}

fn end_of<E: InstructionSet>(executor: &E, machine: &Machine<'_>, stop: Stop) -> Result<End, LaunchError> {
    let not_modelled = |what: String, site| End::NotModelled { what, line: executor.line(site) };
    match *stop.0 {
        Reason::End(end) => Ok(end),
        Reason::NotModelled { what, site } => Ok(not_modelled(what, site)),
        Reason::Race(race) => Ok(match machine.named_race(race) {
            Some(fault) => End::Fault(Box::new(fault)),
            None => not_modelled("a race of another run".into(), Site::NONE),
        }),
        Reason::Refused(error) => Err(error),
    }
}

fn conclude<E: InstructionSet>(executor: &mut E, mut machine: Machine<'_>, end: End) -> Outcome {
    let mut outcome = Outcome::new(end);
    let mut allowed = Vec::new();
    for (bytes, tags) in machine.results() {
        let found = match tags {
            [] => Ok(Vec::new()),
            _ if machine.has_room_for_stretches(tags, size_of::<Allowance>()) => executor.allowed(bytes, tags),
            _ => Err(machine.out_of_memory(Mask::ALL, Site::NONE)),
        };
        allowed.push(found.unwrap_or_else(|stop| {
            if let Some(end) = end_of(executor, &machine, stop).ok().filter(|_| outcome.finished()) {
                outcome.end = end;
            }
            Vec::new()
        }));
    }
    outcome.buffers = machine.take_results(&|site| executor.line(site));
    outcome.buffers.iter_mut().zip(allowed).for_each(|(buffer, allowances)| buffer.allowances = allowances);
    outcome.steps = machine.options.limits.steps.saturating_sub(machine.steps_left);
    outcome.order_dependent = machine.order.order_dependent;
    outcome.leaves_copies_running = machine.order.leaves_copies_running;
    outcome.interleaving = machine.interleaving;
    outcome.atomics = machine.order.atomics.map(|log| log.accesses).unwrap_or_default();
    outcome.atomics.iter_mut().for_each(|access| access.place.line = executor.line(access.place.site));
    outcome.uses_membar = machine.order.clocks.saw_membar;
    outcome.uses_fragments = machine.uses_fragments.get();
    let synchronisers = machine.order.synchronisers.iter();
    outcome.synchronisers =
        synchronisers.map(|(&site, &kind)| Synchroniser { line: executor.line(site), kind }).collect();
    outcome.synchronisers.sort_unstable();
    outcome.synchronisers.dedup();
    outcome.printed = machine.printed;
    outcome.prints = machine.prints;
    outcome.prints_are_cut = machine.prints_are_cut;
    let steps = machine.trace.into_iter();
    outcome.trace = steps.map(|(site, result)| TraceStep { line: executor.line(site), result }).collect();
    outcome.end.places_mut().into_iter().for_each(|place| place.line = executor.line(place.site));
    outcome
}
