//! Inline assembly, driven as the interpreter drives it.

use warpsmith_emu::InlineAssembly;
use warpsmith_launch::{Arg, Buffer, BufferKey, ElementType, End, Launch, Outcome, RunOptions};
use warpsmith_machine::{
    Access, Addressing, Checks, Direction, Group, InlineOperand, InlinePtx, InlineSource, InstructionSet, Lanes,
    Loader, Machine, Position, Profile, Site, Snippet, Space, Stop, Variable, Warp, execute,
};
use warpsmith_testkit::Trial;

pub(crate) fn tests() -> Vec<Trial> {
    let tests = crate::trials![
        operands_are_filled_in,
        the_carry_outlives_a_snippet,
        lanes_loop_apart_and_meet,
        warps_wait_at_a_barrier_within_a_snippet,
        a_snippet_may_wait_for_another_warp,
        a_copy_outlives_its_snippet,
        what_is_not_modelled_is_named,
        no_modifier_is_skipped,
    ];
    tests.into()
}

/// `$0` is the thread's number and then its result, `$1` the address of the output, and `$2` the number 5.
const OPERANDS: [InlineOperand; 3] = [
    InlineOperand::Register { bits: 32, direction: Direction::InOut },
    InlineOperand::Register { bits: 64, direction: Direction::In },
    InlineOperand::Immediate(5),
];

/// A kernel that is a list of snippets, and then stores `$0`. Snippet N is on line N.
struct Snippets<'a> {
    templates: &'a [&'a str],
    assembly: InlineAssembly,
    prepared: Vec<Snippet>,
}

impl InstructionSet for Snippets<'_> {
    type Registers = [Lanes<u64>; 3];

    fn load(&mut self, machine: &mut Loader<'_, '_>) -> Result<(), Stop> {
        machine.declare(Variable { name: "tile", space: Space::Shared, size: 256, align: 16, read_only: false })?;
        self.assembly.reset();
        let sources = self.templates.iter().map(|template| InlineSource { template, operands: &OPERANDS, sm: 80 });
        let prepared = sources.map(|source| self.assembly.prepare(machine, source).map(|(snippet, _)| snippet));
        self.prepared = prepared.collect::<Result<_, _>>().map_err(|what| Stop::not_modelled(what, Site::NONE))?;
        Ok(())
    }

    fn start(&mut self, machine: &mut Machine<'_>, _: &Warp) -> Result<(Self::Registers, Position), Stop> {
        let (ids, out) = (machine.ids().thread_index(0), machine.map().buffer_address(&BufferKey::Arg(0)));
        let ids = Lanes::from_fn(|lane| u64::from(ids[lane]));
        Ok(([ids, Lanes::from_fn(|lane| out + 4 * ids[lane]), Lanes::splat(0)], Position { frame: 0, pc: 0 }))
    }

    fn run(
        &mut self,
        machine: &mut Machine<'_>,
        warp: &mut Warp,
        registers: &mut Self::Registers,
        group: Group,
    ) -> Result<(), Stop> {
        if !machine.enter(warp, group, 1) {
            return Ok(());
        }
        let next = Position { pc: group.at.pc + 1, ..group.at };
        if let Some(&snippet) = self.prepared.get(group.at.pc as usize) {
            let ran = self.assembly.run(snippet, machine, warp, group, self.site(group.at), registers)?;
            warp.resume(next, ran.done);
        } else {
            machine.store(
                &Access::new(Space::Global, 4, self.site(group.at)),
                group.mask,
                &registers[1],
                &registers[0],
            )?;
            warp.exit(group.mask);
        }
        Ok(())
    }

    fn site(&self, at: Position) -> Site {
        Site { function: 0, index: at.pc }
    }

    fn line(&self, site: Site) -> u32 {
        site.index.wrapping_add(1)
    }
}

fn run(templates: &[&str]) -> Outcome {
    let mut launch = Launch::default();
    launch.block = [64, 1, 1];
    launch.args.push(Arg::Buffer(Buffer::zeros(ElementType::U32, 64)));
    let mut executor = Snippets { templates, assembly: InlineAssembly::default(), prepared: Vec::new() };
    execute(&mut executor, &launch, &RunOptions::default(), Profile::new(Addressing::Wide, Checks::ALL))
        .expect("the launch fits")
}

fn gives(templates: &[&str], wanted: impl Fn(u64) -> u64) {
    let outcome = run(templates);
    assert!(outcome.finished(), "{}", outcome.end);
    assert_eq!(outcome.buffers[0].elements().collect::<Vec<_>>(), (0..64).map(wanted).collect::<Vec<_>>());
}

fn operands_are_filled_in() {
    gives(
        &["{ .reg .b32 $$t${:uid}; mov.u32 $$t${:uid}, %laneid; mad.lo.u32 ${0:r}, $0, $2, $$t${:uid}; }", ""],
        |id| id * 5 + id % 32,
    );
}

fn the_carry_outlives_a_snippet() {
    gives(&["add.cc.u32 $0, $0, -40;", "mov.u32 $0, 7;", "addc.u32 $0, $0, 0;"], |id| 7 + u64::from(id >= 40));
}

fn lanes_loop_apart_and_meet() {
    let template = "{ .reg .pred p; .reg .b32 n; mov.u32 n, $0;
        again: setp.ne.u32 p, n, 0; @!p bra out; add.u32 $0, $0, 2; sub.u32 n, n, 1; bra again;
        out: shfl.sync.bfly.b32 $0, $0, 1, 31, -1; }";
    gives(&[template], |id| 3 * (id ^ 1));
}

fn warps_wait_at_a_barrier_within_a_snippet() {
    let template = "{ .reg .b32 base, at; mov.u32 base, tile; mad.lo.u32 at, $0, 4, base; st.shared.u32 [at], $0;
        bar.sync 0; xor.b32 $0, $0, 63; mad.lo.u32 at, $0, 4, base; ld.shared.u32 at, [at]; add.u32 $0, $0, at; }";
    gives(&[template], |id| 2 * (63 - id));
}

fn a_snippet_may_wait_for_another_warp() {
    let signal = "{ .reg .pred p; setp.eq.u32 p, $0, 63; @p st.volatile.shared.u32 [tile], 9; }";
    let wait = "{ .reg .pred p; spin: ld.volatile.shared.u32 $0, [tile]; setp.ne.u32 p, $0, 9; @p bra spin; }";
    gives(&[signal, wait], |_| 9);
}

fn a_copy_outlives_its_snippet() {
    let at = "{ .reg .b32 at; mov.u32 at, tile; mad.lo.u32 at, %tid.x, 4, at;";
    let start =
        format!("{at} st.global.u32 [$1], $0; st.shared.u32 [at], 1000; cp.async.ca.shared.global [at], [$1], 4; }}");
    let late = format!("{at} ld.shared.u32 at, [at]; add.u32 $0, $0, at; }}");
    gives(&[&start, "cp.async.commit_group;", "cp.async.wait_group 0;", &late], |id| 2 * id);
}

fn what_is_not_modelled_is_named() {
    let end = |templates: &[&str]| run(templates).end;
    assert_eq!(end(&["", "brkpt;"]), End::NotModelled { what: "`brkpt`".into(), line: 2 });
    assert_eq!(end(&["ret;"]).to_string(), "not modelled: `ret` in inline assembly at line 1");
    assert_eq!(end(&["mov.u32 $0, $7;"]).to_string(), "not modelled: inline assembly with the operand `$7`");
    assert!(end(&["{ .reg .b32 t;"]).to_string().contains("not whole statements"));
}

fn no_modifier_is_skipped() {
    let pairs = [
        ("fence.acq_rel.gpu;", "fence.banana;"),
        ("fence.sc.cta;", "fence.sc;"),
        ("membar.gl;", "membar.gl.sc;"),
        ("fence.proxy.async.shared::cta;", "fence.proxy;"),
        ("fence.mbarrier_init.release.cluster;", "fence.mbarrier_init.relaxed.cluster;"),
        ("ld.acquire.sys.global.u32 $0, [$1];", "ld.release.sys.global.u32 $0, [$1];"),
        ("ld.mmio.relaxed.sys.u32 $0, [$1];", "ld.mmio.u32 $0, [$1];"),
        ("ld.global.L2::128B.u32 $0, [$1];", "ld.global.L2::banana.u32 $0, [$1];"),
        ("st.release.cta.u32 [$1], $0;", "st.release.u32 [$1], $0;"),
        ("st.global.wt.u32 [$1], $0;", "st.global.nc.u32 [$1], $0;"),
        ("red.release.cluster.add.u32 [$1], $0;", "red.volatile.add.u32 [$1], $0;"),
        ("prefetch.global.L2::evict_last [$1];", "prefetch.global.L3 [$1];"),
        ("nanosleep.u32 $0;", "nanosleep.long.u32 $0;"),
    ];
    for (known, unknown) in pairs {
        assert_eq!(run(&[known]).end, End::Finished, "{known}");
        assert!(matches!(run(&[unknown]).end, End::NotModelled { .. }), "{unknown}");
    }
}
