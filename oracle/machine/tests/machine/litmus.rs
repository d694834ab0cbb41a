//! The litmus shapes of chapter 8 of the PTX ISA. Each that races does so under every schedule, beside a twin that
//! never does.

use warpsmith_launch::{End, FaultKind, FenceRules, RunOptions};
use warpsmith_machine::Scope::{Block, Gpu, System, Thread};
use warpsmith_machine::Semantics::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use warpsmith_machine::*;

use crate::script::*;

const DATA: u64 = 0;
const FLAG: u64 = 1;
const OTHER_FLAG: u64 = 2;

/// Where the threads of a test are.
#[derive(Clone, Copy)]
enum Layout {
    Blocks,
    Lanes,
}

fn of(semantics: Semantics, scope: Scope) -> Ordering {
    Ordering { semantics, scope }
}

/// A thread's program.
type Program = Vec<Line>;

fn write(word: u64, ordering: Ordering) -> Line {
    line(move |step| {
        let values = Lanes::from_fn(|lane| 1 + u64::from(step.machine.ids().thread_number(lane)));
        step.machine.store(&step.access(ordering), step.group.mask, &step.words(|_| word), &values).map(|()| Next::On)
    })
}

fn read(word: u64, ordering: Ordering) -> Line {
    line(move |step| step.load(&step.access(ordering), &step.words(|_| word)))
}

/// Loads `word` until it holds at least `least`.
fn poll(word: u64, least: u64, ordering: Ordering) -> Line {
    line(move |step| {
        step.load(&step.access(ordering), &step.words(|_| word))?;
        Ok(Next::Jump(step.lanes_where(|_, value| value < least), step.group.at.pc))
    })
}

/// Adds 1 to `word`, once it is not 0.
fn add(word: u64, ordering: Ordering, rmw: Rmw) -> Line {
    line(move |step| {
        let words = step.words(|_| word);
        step.machine.atomic(&step.access(ordering), rmw, step.group.mask, &words, &mut |lane, cell| {
            step.value[lane] = cell.value as u64;
            cell.value += u128::from(cell.value != 0);
            true
        })?;
        Ok(Next::Jump(step.lanes_where(|_, value| value == 0), step.group.at.pc))
    })
}

fn ordered(semantics: Semantics, scope: Scope) -> Line {
    fence(Fence::Ordered(of(semantics, scope)))
}

/// How many of eight schedules end in a race.
fn races_under(rules: FenceRules, layout: Layout, programs: Vec<Program>) -> usize {
    let threads = programs.len() as u32;
    let mut starts = Vec::new();
    let mut lines = Vec::new();
    for program in programs {
        starts.push(threads + 1 + lines.len() as u32);
        lines.extend(program.into_iter().chain([exit_if(|_, _| true)]));
    }
    let dispatch = starts
        .into_iter()
        .zip(0..)
        .map(|(start, thread)| line(move |step| Ok(Next::Jump(step.lanes_where(|id, _| id == thread), start))));
    let lines: Vec<Line> = dispatch.chain(lines).collect();
    let is_race = |&seed: &u64| {
        let mut options = RunOptions::default();
        options.seed = seed;
        options.fences = rules;
        options.limits.steps = 100_000;
        let shape = match layout {
            Layout::Blocks => [threads, 1],
            Layout::Lanes => [1, threads],
        };
        match run_with(&lines, shape, options, CHECKED).end {
            End::Finished => false,
            End::Fault(fault) if fault.kind == FaultKind::Race => true,
            end => panic!("{end}"),
        }
    };
    (0..8).filter(is_race).count()
}

fn races(layout: Layout, programs: Vec<Program>) -> bool {
    let count = races_under(FenceRules::Patterns, layout, programs);
    assert!(count == 0 || count == 8, "{count} schedules race");
    count != 0
}

/// One thread writes the data and then runs `send`, and the other reads it after `receive`.
fn message(send: Program, receive: Program) -> Vec<Program> {
    let sender = [write(DATA, WEAK)].into_iter().chain(send).collect();
    let receiver = receive.into_iter().chain([read(DATA, WEAK)]).collect();
    vec![sender, receiver]
}

#[test]
fn message_passing_needs_a_release_and_an_acquire() {
    for layout in [Layout::Blocks, Layout::Lanes] {
        let passes = |store, load| !races(layout, message(vec![write(FLAG, store)], vec![poll(FLAG, 1, load)]));
        assert!(passes(RELEASE, ACQUIRE) && passes(of(SeqCst, System), of(SeqCst, Gpu)));
        assert!(!passes(RELAXED, ACQUIRE) && !passes(RELEASE, RELAXED));
    }
}

#[test]
fn each_side_must_have_the_other_in_its_scope() {
    let passes = |layout, store, load| {
        !races(layout, message(vec![write(FLAG, of(Release, store))], vec![poll(FLAG, 1, of(Acquire, load))]))
    };
    assert!(
        passes(Layout::Lanes, Block, Block) && passes(Layout::Lanes, Gpu, Block) && passes(Layout::Lanes, Block, Gpu)
    );
    assert!(!passes(Layout::Blocks, Block, Gpu) && !passes(Layout::Blocks, Gpu, Block));
    assert!(!passes(Layout::Lanes, Thread, Gpu) && !passes(Layout::Lanes, Gpu, Thread));
}

#[test]
fn a_fence_and_a_relaxed_access_make_a_pattern() {
    let passes = |layout, before: Line, after: Line| {
        !races(layout, message(vec![before, write(FLAG, RELAXED)], vec![poll(FLAG, 1, RELAXED), after]))
    };
    assert!(passes(Layout::Blocks, ordered(Release, Gpu), ordered(Acquire, Gpu)));
    assert!(passes(Layout::Lanes, ordered(AcqRel, Block), ordered(SeqCst, Block)));
    assert!(!passes(Layout::Blocks, ordered(AcqRel, Block), ordered(AcqRel, Gpu)));
    assert!(!passes(Layout::Blocks, ordered(AcqRel, Gpu), ordered(AcqRel, Block)));
    assert!(!passes(Layout::Blocks, ordered(Acquire, Gpu), ordered(Acquire, Gpu)));
    assert!(!passes(Layout::Blocks, ordered(Release, Gpu), ordered(Release, Gpu)));
    assert!(!passes(Layout::Blocks, fence(Fence::Proxy), ordered(AcqRel, Gpu)));
}

#[test]
fn a_fence_on_the_wrong_side_of_the_flag_orders_nothing() {
    let fenced = || ordered(SeqCst, Gpu);
    assert!(races(Layout::Blocks, message(vec![write(FLAG, RELAXED), fenced()], vec![poll(FLAG, 1, ACQUIRE)])));
    assert!(races(Layout::Blocks, message(vec![write(FLAG, RELEASE)], vec![fenced(), poll(FLAG, 1, RELAXED)])));
}

#[test]
fn a_release_covers_only_what_came_before_it() {
    let late = vec![ordered(AcqRel, Gpu), write(DATA, WEAK), write(FLAG, RELAXED)];
    assert!(races(Layout::Blocks, vec![late, vec![poll(FLAG, 1, ACQUIRE), read(DATA, WEAK)]]));
}

#[test]
fn an_update_continues_a_release_sequence_and_a_store_ends_it() {
    let through = |middle: Program| {
        let mut programs = message(vec![write(FLAG, RELEASE)], vec![poll(OTHER_FLAG, 1, RELAXED), read(FLAG, ACQUIRE)]);
        programs.push(middle.into_iter().chain([write(OTHER_FLAG, RELAXED)]).collect());
        races(Layout::Blocks, programs)
    };
    assert!(!through(vec![add(FLAG, RELAXED, Rmw::Modify)]));
    assert!(through(vec![poll(FLAG, 1, RELAXED), write(FLAG, RELAXED)]));
}

#[test]
fn order_is_transitive() {
    let relayed = |relay: Ordering| {
        let mut programs = message(vec![write(FLAG, RELEASE)], vec![poll(OTHER_FLAG, 1, ACQUIRE)]);
        programs.push(vec![poll(FLAG, 1, relay), write(OTHER_FLAG, RELEASE)]);
        races(Layout::Blocks, programs)
    };
    assert!(!relayed(ACQUIRE) && relayed(RELAXED));
}

#[test]
fn a_reduction_is_part_of_no_acquire_pattern() {
    let receive = |rmw| vec![add(FLAG, RELAXED, rmw), ordered(AcqRel, Gpu)];
    assert!(!races(Layout::Blocks, message(vec![write(FLAG, RELEASE)], receive(Rmw::Modify))));
    assert!(races(Layout::Blocks, message(vec![write(FLAG, RELEASE)], receive(Rmw::Reduce))));
}

#[test]
fn a_failed_compare_and_swap_has_its_own_semantics() {
    let passes = |failure| {
        let fails = line(move |step| {
            let words = step.words(|_| FLAG);
            let rmw = Rmw::CompareExchange { failure };
            step.machine.atomic(&step.access(of(AcqRel, Gpu)), rmw, step.group.mask, &words, &mut |_, _| false)?;
            Ok(Next::On)
        });
        !races(Layout::Blocks, message(vec![write(FLAG, RELEASE)], vec![poll(FLAG, 1, RELAXED), fails]))
    };
    assert!(passes(Acquire) && !passes(Relaxed));
}

#[test]
fn store_buffering_has_no_race_only_if_its_accesses_are_strong() {
    let buffered = |ordering| {
        let side = |own, other| vec![write(own, ordering), ordered(SeqCst, Gpu), read(other, ordering)];
        races(Layout::Blocks, vec![side(FLAG, OTHER_FLAG), side(OTHER_FLAG, FLAG)])
    };
    assert!(!buffered(RELAXED) && buffered(WEAK) && buffered(of(Relaxed, Block)));
}

/// The flag tells the reader that the writer's fence came first, but is part of no pattern.
#[test]
fn sequentially_consistent_fences_synchronise_by_the_isa_alone() {
    let count = |rules, semantics, scope| {
        let send = vec![ordered(semantics, scope), write(OTHER_FLAG, RELAXED)];
        let mut programs = message(send, vec![poll(FLAG, 1, RELAXED), ordered(semantics, scope)]);
        programs.push(vec![poll(OTHER_FLAG, 1, RELAXED), write(FLAG, RELAXED)]);
        races_under(rules, Layout::Blocks, programs)
    };
    assert_eq!(count(FenceRules::Isa, SeqCst, Gpu), 0);
    assert_eq!(count(FenceRules::Isa, SeqCst, Block), 8);
    assert_eq!(count(FenceRules::Isa, AcqRel, Gpu), 8);
    assert_eq!(count(FenceRules::Patterns, SeqCst, Gpu), 8);
}

#[test]
fn a_threadfence_needs_no_fence_on_the_other_side() {
    let count = |rules, scope| {
        let send = vec![fence(Fence::Membar(scope)), write(FLAG, RELAXED)];
        races_under(rules, Layout::Blocks, message(send, vec![poll(FLAG, 1, RELAXED)]))
    };
    assert_eq!([count(FenceRules::Isa, Gpu), count(FenceRules::Cuda, Gpu)], [0, 0]);
    assert_eq!([count(FenceRules::Cuda, Block), count(FenceRules::Patterns, Gpu)], [8, 8]);
}

#[test]
fn a_threadfence_is_passed_on_by_whoever_learns_of_it() {
    let relayed = |fence_line| {
        let mut programs = message(vec![fence_line, write(FLAG, RELAXED)], vec![poll(OTHER_FLAG, 1, ACQUIRE)]);
        programs.push(vec![poll(FLAG, 1, RELAXED), write(OTHER_FLAG, RELAXED)]);
        races_under(FenceRules::Cuda, Layout::Blocks, programs)
    };
    assert_eq!([relayed(fence(Fence::Membar(Gpu))), relayed(ordered(AcqRel, Gpu))], [0, 8]);

    // Each thread of block 0 stores and fences, and after a barrier its first thread tells block 1.
    let told = |kind| {
        let lines = [
            jump_if(|id, _| id >= 64, 8),
            store(WEAK, |id| id + 8, |_, _| 7),
            fence(kind),
            barrier(),
            exit_if(|id, _| id > 0),
            write(FLAG, RELAXED),
            exit_if(|_, _| true),
            poll(FLAG, 1, ACQUIRE),
            load(WEAK, |id| id.wrapping_sub(56)),
        ];
        runs(&lines, [2, 64]).iter().filter(|outcome| outcome.finished()).count()
    };
    assert_eq!([Fence::Membar(Gpu), Fence::Membar(Block), Fence::Ordered(of(AcqRel, Gpu))].map(told), [4, 0, 0]);
}

#[test]
fn the_scope_of_a_cluster_holds_just_its_blocks() {
    let lines = [store(of(Relaxed, Scope::Cluster), |_| 0, |id, _| id + 1)];
    let finishes = |blocks, cluster| {
        run_with(&lines, [blocks, 1], RunOptions::default(), Profile { cluster, ..CHECKED }).finished()
    };
    assert!(finishes(2, Some([2, 1, 1])) && !finishes(4, Some([2, 1, 1])) && !finishes(2, None));
}

/// The flag is at the scope of the device, so only the fences can fall short.
#[test]
fn a_fence_of_a_cluster_orders_just_its_blocks() {
    let passes = |receiver: u64, [send, receive]: [Scope; 2]| {
        let lines = [
            jump_if(|id, _| id != 0, 6),
            write(DATA, WEAK),
            ordered(AcqRel, send),
            write(FLAG, RELAXED),
            exit_if(|_, _| true),
            line(move |step| Ok(Next::Jump(step.lanes_where(|id, _| id != receiver), 1000))),
            poll(FLAG, 1, RELAXED),
            ordered(AcqRel, receive),
            read(DATA, WEAK),
        ];
        run_with(&lines, [4, 1], RunOptions::default(), Profile { cluster: Some([2, 1, 1]), ..CHECKED }).finished()
    };
    let scopes = [
        [Scope::Cluster; 2],
        [Scope::Cluster, Gpu],
        [Gpu, Scope::Cluster],
        [Gpu; 2],
        [Block, Gpu],
        [Scope::Cluster, Block],
    ];
    assert_eq!(scopes.map(|scopes| passes(1, scopes)), [true, true, true, true, false, false]);
    assert_eq!(scopes.map(|scopes| passes(2, scopes)), [false, false, false, true, false, false]);
}

#[test]
fn a_spin_on_a_weak_load_is_a_race_and_not_a_hang() {
    let waits = |ordering| races(Layout::Blocks, vec![vec![poll(FLAG, 1, ordering)], vec![write(FLAG, RELAXED)]]);
    assert!(waits(WEAK) && !waits(RELAXED));
}

/// Each of five threads loads the data and tells the last, which waits for all of them or for all but one.
#[test]
fn no_load_is_forgotten() {
    let overwrites = |forgotten| {
        let reader = |number| vec![read(DATA, WEAK), write(FLAG + number, RELEASE)];
        let waits = (0..5).map(|number| poll(FLAG + number, 1, if number == forgotten { RELAXED } else { ACQUIRE }));
        races(Layout::Blocks, (0..5).map(reader).chain([waits.chain([write(DATA, WEAK)]).collect()]).collect())
    };
    assert_eq!([0, 1, 2, 3, 4, 5].map(overwrites), [true, true, true, true, true, false]);
}

/// Three threads store the same value. A load is safe once it comes after any of them.
#[test]
fn a_store_is_not_hidden_by_another_of_the_same_value() {
    let loads = |acquired| {
        let writer = |number| vec![store(WEAK, |_| DATA, |_, _| 7), write(FLAG + number, RELEASE)];
        let waits = (0..3).map(|number| poll(FLAG + number, 1, if number == acquired { ACQUIRE } else { RELAXED }));
        races(Layout::Blocks, (0..3).map(writer).chain([waits.chain([read(DATA, WEAK)]).collect()]).collect())
    };
    assert_eq!([0, 1, 2, 3].map(loads), [false, false, false, true]);
}

#[test]
fn a_flag_that_was_seen_can_be_reset_by_a_weak_store() {
    let resets = |first: Line| races(Layout::Blocks, vec![vec![write(FLAG, RELAXED)], vec![first, write(FLAG, WEAK)]]);
    assert!(!resets(poll(FLAG, 1, RELAXED)) && resets(read(OTHER_FLAG, RELAXED)));
}

#[test]
fn no_ordering_makes_a_read_only_load_see_a_store() {
    let cached = |word| {
        line(move |step| step.load(&Access { proxy: Proxy::ReadOnly, ..step.access(WEAK) }, &step.words(|_| word)))
    };
    assert!(races(Layout::Lanes, vec![vec![write(DATA, WEAK), ordered(SeqCst, Gpu), cached(DATA)]]));
    assert!(races(Layout::Lanes, vec![vec![cached(DATA), read(DATA, WEAK), write(DATA, WEAK)]]));
    assert!(!races(Layout::Lanes, vec![vec![write(DATA, WEAK), cached(FLAG)]]));
}

#[test]
fn a_weak_load_before_a_compare_and_swap_is_only_a_guess() {
    let counted = |rmw| {
        let program = || {
            let update = line(move |step| {
                let words = step.words(|_| FLAG);
                step.machine.atomic(&step.access(RELAXED), rmw, step.group.mask, &words, &mut |_, cell| {
                    cell.value += 1;
                    true
                })?;
                Ok(Next::On)
            });
            vec![read(FLAG, WEAK), update]
        };
        // All threads run the same lines.
        runs(&program(), [3, 40]).iter().filter(|outcome| !outcome.finished()).count()
    };
    assert_eq!((counted(Rmw::CompareExchange { failure: Relaxed }), counted(Rmw::Modify)), (0, 4));
}

fn tile(step: &Step<'_, '_>) -> Lanes<u64> {
    Lanes::splat(step.machine.map().symbol("tile").unwrap().1 + step.machine.addressing().window(Space::Shared))
}

fn copy() -> Line {
    line(|step| {
        let (targets, sources) = (&tile(step), &step.words(|_| DATA));
        let copy =
            AsyncCopy { to: step.access(WEAK), targets, from: step.access(WEAK), sources, lengths: &Lanes::splat(4) };
        step.machine.copies().issue(step.group.mask, &copy).map(|()| Next::On)
    })
}

fn commit() -> Line {
    line(|step| {
        step.machine.copies().commit(step.group.mask);
        Ok(Next::On)
    })
}

fn wait(kept: u64) -> Line {
    line(move |step| {
        step.machine.copies().wait(step.group.mask, kept, site(step.group.at.pc));
        Ok(Next::On)
    })
}

fn read_tile() -> Line {
    line(|step| step.load(&step.access(WEAK), &tile(step)))
}

#[test]
fn a_copy_races_with_its_own_thread_until_the_wait() {
    let alone = |program| races(Layout::Lanes, vec![program]);
    assert!(!alone(vec![copy(), commit(), wait(0), write(DATA, WEAK), read_tile()]));
    assert!(!alone(vec![copy(), commit(), commit(), wait(1), read_tile()]));
    assert!(alone(vec![copy(), commit(), wait(1), read_tile()]));
    assert!(alone(vec![copy(), wait(0), commit(), read_tile()]));
    assert!(alone(vec![copy(), commit(), write(DATA, WEAK), wait(0), read_tile()]));
}

#[test]
fn another_thread_needs_the_wait_before_the_release() {
    let received = |send| races(Layout::Lanes, vec![send, vec![poll(FLAG, 1, ACQUIRE), read_tile()]]);
    assert!(!received(vec![copy(), commit(), wait(0), write(FLAG, RELEASE)]));
    assert!(received(vec![copy(), commit(), write(FLAG, RELEASE), wait(0)]));
}
