//! An executor whose program is a list of closures, one for each line.

use warpsmith_launch::{Arg, Buffer, BufferKey, ElementType, End, Fault, Launch, Outcome, RunOptions};
use warpsmith_machine::*;

/// What a line sees. `value` is the one register.
pub(crate) struct Step<'s, 'm> {
    pub(crate) machine: &'s mut Machine<'m>,
    pub(crate) warp: &'s mut Warp,
    pub(crate) group: Group,
    pub(crate) value: &'s mut Lanes<u64>,
}

/// Where the lanes go next.
pub(crate) enum Next {
    On,
    /// These lanes go to that line, and the others on.
    Jump(Mask, u32),
    /// The warp has kept them.
    Wait,
}

pub(crate) type Line = Box<dyn Fn(&mut Step<'_, '_>) -> Result<Next, Stop>>;

pub(crate) fn line(line: impl Fn(&mut Step<'_, '_>) -> Result<Next, Stop> + 'static) -> Line {
    Box::new(line)
}

/// The words of the one buffer.
pub(crate) const WORDS: u64 = 256;

impl Step<'_, '_> {
    pub(crate) fn access(&self, ordering: Ordering) -> Access {
        Access { ordering, ..Access::new(Space::Generic, 4, site(self.group.at.pc)) }
    }

    pub(crate) fn lanes_where(&self, test: impl Fn(u64, u64) -> bool) -> Mask {
        self.group.mask & Mask::from_fn(|lane| test(self.machine.ids().thread_number(lane).into(), self.value[lane]))
    }

    /// Loads into the register, and faults if that races.
    pub(crate) fn load(&mut self, access: &Access, addresses: &Lanes<u64>) -> Result<Next, Stop> {
        let loaded = self.machine.load(access, self.group.mask, addresses, self.value)?;
        loaded.racy.first().map_or(Ok(Next::On), |lane| Err(self.machine.race(lane).id.into()))
    }

    pub(crate) fn words(&self, index: impl Fn(u64) -> u64) -> Lanes<u64> {
        let base = self.machine.map().buffer_address(&BufferKey::Arg(0));
        Lanes::from_fn(|lane| base.wrapping_add(index(self.machine.ids().thread_number(lane).into()).wrapping_mul(4)))
    }
}

/// Loads the word that `index` gives for the thread.
pub(crate) fn load(ordering: Ordering, index: fn(u64) -> u64) -> Line {
    line(move |step| step.load(&step.access(ordering), &step.words(index)))
}

/// `value` takes the thread and its register.
pub(crate) fn store(ordering: Ordering, index: fn(u64) -> u64, value: fn(u64, u64) -> u64) -> Line {
    line(move |step| {
        let values = Lanes::from_fn(|lane| value(step.machine.ids().thread_number(lane).into(), step.value[lane]));
        step.machine.store(&step.access(ordering), step.group.mask, &step.words(index), &values).map(|()| Next::On)
    })
}

/// Updates one word, and leaves its old value in the register.
pub(crate) fn atomic(index: u64, update: fn(u128) -> Option<u128>) -> Line {
    line(move |step| {
        let (access, words) = (step.access(RELAXED), step.words(|_| index));
        step.machine.atomic(&access, Rmw::Modify, step.group.mask, &words, &mut |lane, cell| {
            step.value[lane] = cell.value as u64;
            update(cell.value).map(|new| cell.value = new).is_some()
        })?;
        Ok(Next::On)
    })
}

pub(crate) fn jump_if(test: fn(u64, u64) -> bool, target: u32) -> Line {
    line(move |step| Ok(Next::Jump(step.lanes_where(test), target)))
}

pub(crate) fn exit_if(test: fn(u64, u64) -> bool) -> Line {
    jump_if(test, 1000)
}

pub(crate) fn fence(fence: Fence) -> Line {
    line(move |step| {
        step.machine.fence(step.group.mask, fence, site(step.group.at.pc));
        Ok(Next::On)
    })
}

/// Leaves in the register how many threads came with one that was not 0.
pub(crate) fn named_barrier(id: u32, threads: Option<u32>, waits: bool) -> Line {
    line(move |step| {
        let votes = step.lanes_where(|_, value| value != 0);
        let barrier = Barrier { id, threads, waits, aligned: true, votes, site: site(step.group.at.pc) };
        let Some(tally) = step.warp.barrier(step.group, barrier) else { return Ok(Next::Wait) };
        step.value.blend(step.group.mask, &Lanes::splat(tally.votes.into()));
        Ok(Next::On)
    })
}

pub(crate) fn barrier() -> Line {
    named_barrier(0, None, true)
}

/// Swaps registers with the lane 16 away, and orders the warp's accesses.
pub(crate) fn swap_halves() -> Line {
    line(|step| {
        let mut values = *step.value;
        let Some(met) = step.warp.meet(step.group, 0, &Lanes::splat(u32::MAX), &mut values) else {
            return Ok(Next::Wait);
        };
        step.machine.order_lanes(met, site(step.group.at.pc));
        step.value.blend(step.group.mask, &Lanes::from_fn(|lane| values[lane ^ 16]));
        Ok(Next::On)
    })
}

pub(crate) struct Script<'a>(pub(crate) &'a [Line]);

impl InstructionSet for Script<'_> {
    type Registers = Lanes<u64>;

    fn load(&mut self, machine: &mut Loader<'_, '_>) -> Result<(), Stop> {
        let variable = |name, space, read_only| Variable { name, space, size: 6, align: 4, read_only };
        machine.declare(variable("tile", Space::Shared, false))?;
        let calls = machine.declare(variable("calls", Space::Global, false))?;
        machine.initialise(Space::Global, calls, &[5, 0, 0, 0, 0, 0], &[])?;
        let table = machine.declare(variable("table", Space::Const, true))?;
        machine.initialise(Space::Const, table, &[1, 2, 3, 4, 5, 6], &[])
    }

    fn start(&mut self, _: &mut Machine<'_>, _: &Warp) -> Result<(Lanes<u64>, Position), Stop> {
        Ok((Lanes::splat(0), Position { frame: 0, pc: 1 }))
    }

    fn run(
        &mut self,
        machine: &mut Machine<'_>,
        warp: &mut Warp,
        value: &mut Lanes<u64>,
        mut group: Group,
    ) -> Result<(), Stop> {
        while !group.mask.is_empty() && machine.enter(warp, group, 1) {
            let Some(line) = self.0.get(group.at.pc as usize - 1) else {
                warp.exit(group.mask);
                break;
            };
            match line(&mut Step { machine, warp, group, value })? {
                Next::On => {}
                Next::Jump(mask, pc) => {
                    warp.resume(Position { frame: 0, pc }, mask);
                    group.mask -= mask;
                }
                Next::Wait => break,
            }
            group.at.pc += 1;
        }
        Ok(())
    }

    fn site(&self, at: Position) -> Site {
        site(at.pc)
    }

    fn line(&self, site: Site) -> u32 {
        site.index
    }
}

pub(crate) const WEAK: Ordering = Ordering::WEAK;
pub(crate) const RELAXED: Ordering = Ordering::relaxed(Scope::Gpu);
pub(crate) const ACQUIRE: Ordering = Ordering { semantics: Semantics::Acquire, scope: Scope::Gpu };
pub(crate) const RELEASE: Ordering = Ordering { semantics: Semantics::Release, scope: Scope::Gpu };

pub(crate) const CHECKED: Profile = Profile { fresh_tag: 9, ..Profile::new(Addressing::Wide, Checks::ALL) };

pub(crate) fn unchecked(addressing: Addressing) -> Profile {
    Profile::new(addressing, Checks::NONE)
}

pub(crate) fn site(line: u32) -> Site {
    Site { function: 0, index: line }
}

pub(crate) fn launch([grid, block]: [u32; 2]) -> Launch {
    let mut launch = Launch::default();
    (launch.grid[0], launch.block[0]) = (grid, block);
    launch.args.push(Arg::Buffer(Buffer::zeros(ElementType::U32, WORDS)));
    launch
}

pub(crate) fn run_with(lines: &[Line], shape: [u32; 2], options: RunOptions, profile: Profile) -> Outcome {
    execute(&mut Script(lines), &launch(shape), &options, profile).unwrap()
}

/// The outcomes with every check, under several seeds.
pub(crate) fn runs(lines: &[Line], shape: [u32; 2]) -> Vec<Outcome> {
    let under = |seed| {
        let mut options = RunOptions::default();
        (options.seed, options.limits.steps) = (seed, 200_000);
        run_with(lines, shape, options, CHECKED)
    };
    (0..4).map(under).collect()
}

pub(crate) fn words(outcome: &Outcome) -> Vec<u64> {
    assert_eq!(outcome.end, End::Finished);
    outcome.buffers[0].elements().collect()
}

pub(crate) fn fault(outcome: &Outcome) -> &Fault {
    match &outcome.end {
        End::Fault(fault) => fault,
        end => panic!("no fault: {end}"),
    }
}
