//! Matrix products in every kind of layout. The ISA shows most layouts only in figures, so they are stated here as CuTe
//! states them: as modes, each with its size and its stride.

use warpsmith_emu::Program;
use warpsmith_launch::{Arg, Buffer, ElementType, Launch, RunOptions};
use warpsmith_testkit::Trial;

use crate::harness::noise;

/// Of each thread. In a kernel with tensor memory, they are also the cells of its lane.
const REGISTERS: usize = 64;
const THREADS: usize = 128;
const SHARED_WORDS: usize = 2048;
/// The first register or column of each matrix. C and D start at 0.
const LEFT: usize = 32;
const RIGHT: usize = 40;
const METADATA: usize = 44;
const SCALES: [usize; 2] = [48, 52];
/// Where B starts in shared memory, in bytes. A starts at 0.
const SHARED_RIGHT: usize = 4096;

pub(crate) fn tests() -> Vec<Trial> {
    crate::trials![
        mma_of_every_type,
        wgmma_of_every_type,
        wgmma_with_a_base_offset,
        tcgen05_in_one_block,
        tcgen05_in_a_pair,
        tcgen05_leaves_out_rows_and_columns,
        tcgen05_copies_and_shifts,
        tcgen05_loads_in_every_shape,
        matrices_of_bytes_are_loaded_and_stored,
    ]
    .into()
}

fn at(modes: &[(usize, usize)], mut index: usize) -> usize {
    let offset = |&(size, stride): &(usize, usize)| {
        let coordinate = index % size;
        index /= size;
        coordinate * stride
    };
    modes.iter().map(offset).sum()
}

/// The registers and the shared memory of one block, before a run or after it.
#[derive(Clone)]
struct Block {
    registers: Vec<u32>,
    shared: Vec<u32>,
}

fn put(words: &mut [u32], start: usize, bits: u32) {
    let wide = u64::from(bits) << (start % 32);
    words[start / 32] |= wide as u32;
    if wide >> 32 != 0 {
        words[start / 32 + 1] |= (wide >> 32) as u32;
    }
}

impl Block {
    fn new() -> Self {
        Self { registers: vec![0; THREADS * REGISTERS], shared: vec![0; SHARED_WORDS] }
    }

    /// Bits are counted from those of `register` on.
    fn set(&mut self, thread: usize, register: usize, start: usize, bits: u32) {
        put(&mut self.registers[thread * REGISTERS + register..], start, bits);
    }

    fn get(&self, thread: usize, register: usize) -> u32 {
        self.registers[thread * REGISTERS + register]
    }

    /// With no swizzle, as `%left` and `%right` describe it: 128 bytes between the chunks of a line, `stride` between
    /// groups of eight lines.
    fn share(&mut self, start: usize, stride: usize, ty: Type, lines: &[Vec<i32>]) {
        for (line, values) in lines.iter().enumerate() {
            for (k, &value) in values.iter().enumerate() {
                let chunk = start + at(&[(8, 16), (32, stride)], line) + k / ty.per_chunk() * 128;
                put(&mut self.shared, 8 * chunk + k % ty.per_chunk() * ty.bits, ty.encode(value));
            }
        }
    }
}

fn list(first: usize, count: usize) -> String {
    format!("{{{}}}", (first..first + count).map(|it| format!("%v{it}")).collect::<Vec<_>>().join(", "))
}

/// Runs `body` in a cluster of these `blocks`.
fn run(body: &str, blocks: &[Block]) -> Vec<Block> {
    let each = |text: &dyn Fn(usize) -> String, count| (0..count).map(text).collect::<String>();
    let load = each(&|it| format!("ld.global.v4.b32 {}, [%own+{}];", list(4 * it, 4), 16 * it), REGISTERS / 4);
    let store = each(&|it| format!("st.global.v4.b32 [%own+{}], {};", 16 * it, list(4 * it, 4)), REGISTERS / 4);
    let copy = |from: &str, to: &str| {
        each(
            &|it| {
                format!(
                    "ld.v4.b32 {{%w0,%w1,%w2,%w3}}, [{from}+{0}]; st.v4.b32 [{to}+{0}], {{%w0,%w1,%w2,%w3}};",
                    16 * it
                )
            },
            4,
        )
    };
    let (copy_in, copy_out) = (copy("%image", "%part"), copy("%part", "%image"));
    let padded = SHARED_WORDS + THREADS;
    let text = format!(
        ".version 8.8 .target sm_100a .address_size 64
        .entry each(.param .u64 registers, .param .u64 images) {{
            .shared .align 1024 .b32 tile[{padded}]; .shared .b32 slot; .shared .align 8 .b64 done;
            .reg .b32 %v<{REGISTERS}>, %w<4>, %thread, %rank, %row, %cells, %mine; .reg .pred %p, %first, %warp;
            .reg .b64 %own, %image, %part, %left, %right;
            mov.u32 %thread, %tid.x; mov.u32 %rank, %cluster_ctarank; mad.lo.u32 %w0, %rank, {THREADS}, %thread;
            setp.eq.u32 %first, %w0, 0; setp.lt.u32 %warp, %thread, 32;
            ld.param.u64 %own, [registers]; mad.wide.u32 %own, %w0, 256, %own;
            ld.param.u64 %image, [images]; mad.wide.u32 %image, %w0, 64, %image;
            cvta.shared.u64 %part, tile; mad.wide.u32 %part, %thread, 64, %part;
            // A product whose columns are shifted reads past the image.
            mov.u32 %row, tile; mad.lo.u32 %row, %thread, 4, %row; st.shared.b32 [%row + 4 * {SHARED_WORDS}], 0;
            mov.u32 %row, tile; mad.lo.u32 %row, %thread, 16, %row;
            mov.u64 %left, tile; bfe.u64 %left, %left, 4, 14;
            add.u64 %right, %left, 0x2000080100; add.u64 %left, %left, 0x1000080000;
            {load} {copy_in}
            fence.proxy.async; bar.sync 0;
            {body}
            bar.sync 0;
            {store} {copy_out}
        }}"
    );
    let mut launch = Launch::default();
    launch.block[0] = THREADS as u32;
    launch.grid[0] = blocks.len() as u32;
    launch.cluster = Some(launch.grid);
    let buffer = |words: fn(&Block) -> &[u32]| {
        Arg::Buffer(Buffer::from_bits(ElementType::U32, blocks.iter().flat_map(words).map(|&word| word.into())))
    };
    launch.args = vec![buffer(|block| &block.registers), buffer(|block| &block.shared)];
    let outcome = Program::parse(&text).expect("it is PTX").run(&launch, &RunOptions::default()).expect("it fits");
    assert!(outcome.finished() && outcome.taint_beyond_padding().is_none(), "{body}: {}", outcome.end);
    let [registers, shared] =
        [0, 1].map(|it| outcome.buffers[it].elements().map(|word| word as u32).collect::<Vec<_>>());
    let parts = registers.chunks(THREADS * REGISTERS).zip(shared.chunks(SHARED_WORDS));
    parts.map(|(registers, shared)| Block { registers: registers.into(), shared: shared.into() }).collect()
}

/// One thread runs `operations` on tensor memory at `%cells`, which the registers stand for.
fn run_in_cells(operations: &str, blocks: &[Block]) -> Vec<Block> {
    let (group, all, everyone) = (format!("cta_group::{}", blocks.len()), list(0, REGISTERS), 2 * blocks.len() - 1);
    let body = format!(
        "@%warp tcgen05.alloc.{group}.sync.aligned.shared::cta.b32 [slot], {REGISTERS};
        setp.eq.u32 %p, %thread, 0; @%p mbarrier.init.shared.b64 [done], 1;
        bar.sync 0; ld.shared.u32 %cells, [slot]; and.b32 %mine, %thread, 96; mad.lo.u32 %mine, %mine, 65536, %cells;
        tcgen05.st.sync.aligned.32x32b.x64.b32 [%mine], {all}; tcgen05.wait::st.sync.aligned;
        barrier.cluster.arrive; barrier.cluster.wait;
        @!%first bra wait;
        {operations}
        tcgen05.commit.{group}.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64 [done], {everyone};
        wait: mbarrier.try_wait.parity.shared.b64 %p, [done], 0; @!%p bra wait;
        tcgen05.ld.sync.aligned.32x32b.x64.b32 {all}, [%mine]; tcgen05.wait::ld.sync.aligned;
        barrier.cluster.arrive; barrier.cluster.wait;
        @%warp tcgen05.dealloc.{group}.sync.aligned.b32 %cells, {REGISTERS};"
    );
    run(&body, blocks)
}

#[derive(Clone, Copy)]
struct Type {
    name: &'static str,
    bits: usize,
    /// 0 for an integer.
    exponent_bits: usize,
    /// The room that it counts for: a float of 4 or 6 bits may be padded to a byte.
    room: usize,
}

const fn plain(name: &'static str, bits: usize, exponent_bits: usize) -> Type {
    Type { name, bits, exponent_bits, room: bits }
}

const F32: Type = plain("f32", 32, 8);
const S32: Type = plain("s32", 32, 0);
const TF32: Type = plain("tf32", 32, 8);
const F16: Type = plain("f16", 16, 5);
const BF16: Type = plain("bf16", 16, 8);
const E4M3: Type = plain("e4m3", 8, 4);
const E5M2: Type = plain("e5m2", 8, 5);
const S8: Type = plain("s8", 8, 0);
const S4: Type = plain("s4", 4, 0);
const E2M1: Type = plain("e2m1", 4, 2);
const PADDED_E2M1: Type = Type { room: 8, ..E2M1 };
const PADDED_E3M2: Type = Type { room: 8, ..plain("e3m2", 6, 3) };

impl Type {
    fn per_chunk(self) -> usize {
        128 / self.room
    }

    fn sums(self) -> Self {
        if self.exponent_bits == 0 { S32 } else { F32 }
    }

    /// `value` is exact in this type, and no subnormal number.
    fn encode(self, value: i32) -> u32 {
        let Some(power) = value.unsigned_abs().checked_ilog2().filter(|_| self.exponent_bits > 0) else {
            return value.cast_unsigned() & u32::MAX >> (32 - self.bits);
        };
        let fraction_bits = self.bits - 1 - self.exponent_bits;
        let fraction = (u64::from(value.unsigned_abs() - (1 << power)) << fraction_bits >> power) as u32;
        u32::from(value < 0) << (self.bits - 1)
            | (power + (1 << (self.exponent_bits - 1)) - 1) << fraction_bits
            | fraction
    }

    /// In a register or a cell, where an `e2m1` takes the middle of its byte.
    fn contained(self, value: i32) -> u32 {
        self.encode(value) << if self.room == 2 * self.bits { 2 } else { 0 }
    }
}

/// Random small numbers.
struct Case {
    ty: Type,
    /// What is stored of each row of A, and the columns of B.
    left: Vec<Vec<i32>>,
    right: Vec<Vec<i32>>,
    /// For each row of a sparse A, four bits for each group.
    metadata: Vec<Vec<u32>>,
    /// For each row of A and each column of B, the power of two by which each block is scaled.
    scales: [Vec<Vec<i32>>; 2],
}

impl Case {
    fn new(ty: Type, [rows, columns, depth]: [usize; 3], is_sparse: bool, scales: usize) -> Self {
        let mut random = noise((rows + columns + depth) as u64);
        let mut table = |lines: usize, length: usize, choices: &[i32]| -> Vec<Vec<i32>> {
            (0..lines).map(|_| (0..length).map(|_| choices[random() as usize % choices.len()]).collect()).collect()
        };
        let numbers = [-3, -2, -1, 0, 1, 2, 3];
        let indices: &[i32] = if ty.bits == 32 { &[4, 14] } else { &[4, 8, 9, 12, 13, 14] };
        let groups = if is_sparse { depth * ty.room / if ty.room >= 16 { 64 } else { 32 } } else { 0 };
        Self {
            ty,
            left: table(rows, if is_sparse { depth / 2 } else { depth }, &numbers),
            right: table(columns, depth, &numbers),
            metadata: table(rows, groups, indices)
                .iter()
                .map(|row| row.iter().map(|&it| it as u32).collect())
                .collect(),
            scales: [rows, columns].map(|lines| table(lines, scales, &[0, 1, 2])),
        }
    }

    /// The bits of an element of D, for a C of zeros.
    fn sum(&self, row: usize, column: usize) -> u32 {
        let depth = self.right[0].len();
        let place = |index: usize| match (&self.metadata[row][..], self.ty.room) {
            ([], _) => index,
            (groups, 32) => 2 * index + usize::from(groups[index] == 14),
            (groups, 4) => index / 4 * 8 + (groups[index / 4] >> (index & 2) & 3) as usize * 2 + index % 2,
            (groups, _) => index / 2 * 4 + (groups[index / 2] >> (index % 2 * 2) & 3) as usize,
        };
        let power = |powers: &[i32], k: usize| powers.get(k * powers.len() / depth).copied().unwrap_or(0);
        let term = |(index, a): (usize, &i32)| {
            let k = place(index);
            (a * self.right[column][k]) << (power(&self.scales[0][row], k) + power(&self.scales[1][column], k))
        };
        self.ty.sums().encode(self.left[row].iter().enumerate().map(term).sum())
    }

    /// The bytes of the scale factors of a line, as `ue8m0`.
    fn factors(&self, which: usize, line: usize) -> u32 {
        self.scales[which][line].iter().rfold(0, |all, &power| all << 8 | (127 + power) as u32)
    }

    /// Puts the sixteen rows of A that a `warp` has into its registers, with their metadata.
    fn hand_out(&self, block: &mut Block, warp: usize, selector: usize) {
        let (per_word, groups) = (32 / self.ty.room, self.metadata[0].len());
        for lane in 0..32 {
            let thread = 32 * warp + lane;
            for value in 0..self.left[0].len() / 2 {
                let offset =
                    at(&[(4, 16 * per_word), (8, 1)], lane) + at(&[(per_word, 16), (2, 8), (4, 64 * per_word)], value);
                block.set(
                    thread,
                    LEFT,
                    value * self.ty.room,
                    self.ty.contained(self.left[16 * warp + offset % 16][offset / 16]),
                );
            }
            // The other lanes keep zeros, which mean nothing.
            let Some(member) = (lane % 4).checked_sub(selector * groups / 4).filter(|&it| it < groups / 4) else {
                continue;
            };
            for nibble in 0..8 {
                let offset = match self.ty.room {
                    16.. => at(&[(2, 64)], member) + at(&[(4, 16), (2, 8)], nibble),
                    _ => at(&[(2, 8), (2, 128)], member) + at(&[(8, 16)], nibble),
                };
                block.set(thread, METADATA, 4 * nibble, self.metadata[16 * warp + lane / 4 + offset % 16][offset / 16]);
            }
        }
    }

    fn check_registers(&self, block: &Block, what: &str) {
        for (thread, value) in
            (0..2 * self.left.len()).flat_map(|it| (0..self.right.len() / 2).map(move |value| (it, value)))
        {
            let offset = at(&[(4, 128), (8, 1), (4, 16)], thread) + at(&[(2, 64), (2, 8), (32, 512)], value);
            assert_eq!(block.get(thread, value), self.sum(offset % 64, offset / 64), "{what}: {thread}, {value}");
        }
    }
}

fn mma_of_every_type() {
    // The type, K, the selector of a sparse A, and the kind with its scale factors for each line.
    let (mx, packed) = (".kind::mxf8f6f4.block_scale", ".kind::mxf4nvf4.block_scale.scale_vec::4X");
    let forms = [
        (F16, 16, Some(3), "", 0),
        (BF16, 32, Some(1), "", 0),
        (TF32, 8, Some(2), "", 0),
        (TF32, 16, Some(0), "", 0),
        (S8, 32, Some(1), "", 0),
        (E5M2, 64, Some(0), "", 0),
        (S4, 64, Some(1), "", 0),
        (S4, 128, Some(0), "", 0),
        (PADDED_E2M1, 32, None, ".kind::f8f6f4", 0),
        (PADDED_E3M2, 64, Some(0), mx, 1),
        (E2M1, 64, None, ".kind::mxf4.block_scale", 2),
        (E2M1, 128, Some(0), packed, 4),
    ];
    for (ty, depth, selector, kind, scales) in forms {
        let case = Case::new(ty, [16, 8, depth], selector.is_some(), scales);
        let mut block = Block::new();
        case.hand_out(&mut block, 0, selector.unwrap_or(0));
        let (per_word, first_byte) = (32 / ty.room, 4 - scales);
        for (lane, value) in (0..32).flat_map(|lane| (0..depth / 4).map(move |value| (lane, value))) {
            let offset = at(&[(4, 8 * per_word), (8, 1)], lane) + at(&[(per_word, 8), (4, 32 * per_word)], value);
            block.set(lane, RIGHT, value * ty.room, ty.contained(case.right[offset % 8][offset / 8]));
        }
        for quad in (0..8).filter(|_| scales > 0) {
            block.set(4 * quad + 2, SCALES[0], 8 * first_byte, case.factors(0, quad));
            block.set(4 * quad + 3, SCALES[0], 8 * first_byte, case.factors(0, quad + 8));
            block.set(4 * quad + 1, SCALES[1], 8 * first_byte, case.factors(1, quad));
        }
        let (sparse, metadata) =
            selector.map_or(("", String::new()), |it| (".sp::ordered_metadata", format!(", %v{METADATA}, {it}")));
        let (scale_type, factors) = match scales {
            0 => ("", String::new()),
            _ => (".ue8m0", format!(", %v48, {{{first_byte}, 1}}, %v52, {{{first_byte}, 1}}")),
        };
        let (name, sums, d) = (ty.name, ty.sums().name, list(0, 4));
        let (a, b) = (list(LEFT, case.left[0].len() / 2 / per_word), list(RIGHT, depth / 4 / per_word));
        let mma = format!(
            "@%warp mma{sparse}.sync.aligned.m16n8k{depth}.row.col{kind}.{sums}.{name}.{name}.{sums}{scale_type}
                {d}, {a}, {b}, {d}{metadata}{factors};"
        );
        case.check_registers(&run(&mma, &[block])[0], &mma);
    }
}

fn wgmma(opcode: &str, columns: usize, operands: &str) -> String {
    format!(
        "wgmma.fence.sync.aligned; wgmma.mma_async{opcode} {}, {operands};
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;",
        list(0, columns / 2)
    )
}

fn wgmma_of_every_type() {
    // The type, N, the selector of a sparse A, and whether that is in registers.
    let forms = [
        (F16, 24, Some(1), true),
        (BF16, 8, Some(0), false),
        (TF32, 16, Some(1), false),
        (TF32, 40, None, true),
        (E4M3, 8, Some(0), true),
        (S8, 48, Some(0), false),
    ];
    for (ty, columns, selector, is_in_registers) in forms {
        let depth = if selector.is_some() { 512 } else { 256 } / ty.bits;
        let case = Case::new(ty, [64, columns, depth], selector.is_some(), 0);
        let mut block = Block::new();
        (0..4).for_each(|warp| case.hand_out(&mut block, warp, selector.unwrap_or(0)));
        block.share(0, 256, ty, if is_in_registers { &[] } else { &case.left });
        block.share(SHARED_RIGHT, 512, ty, &case.right);
        let (sparse, metadata) = selector.map_or(("", String::new()), |it| (".sp", format!(", %v{METADATA}, {it}")));
        let opcode = format!("{sparse}.sync.aligned.m64n{columns}k{depth}.{}.{1}.{1}", ty.sums().name, ty.name);
        let left = if is_in_registers { list(LEFT, 4) } else { "%left".into() };
        let options = match (ty.exponent_bits, ty.bits) {
            (0, _) => "",
            (_, 16) if is_in_registers => ", 1, 1, 0",
            (_, 16) => ", 1, 1, 0, 0",
            _ => ", 1, 1",
        };
        let body = wgmma(&opcode, columns, &format!("{left}, %right{metadata}, 1{options}"));
        case.check_registers(&run(&body, &[block])[0], &opcode);
    }
}

/// B is swizzled as if the line of 128 bytes at which it starts were the first, and it is the fourth.
fn wgmma_with_a_base_offset() {
    let case = Case::new(S8, [64, 8, 32], false, 0);
    let mut block = Block::new();
    block.share(0, 256, S8, &case.left);
    for (column, k) in (0..8).flat_map(|column| (0..32).map(move |k| (column, k))) {
        let byte = SHARED_RIGHT + 128 * (3 + column) + (k ^ (16 * column));
        put(&mut block.shared, 8 * byte, S8.encode(case.right[column][k]));
    }
    let product = wgmma(".sync.aligned.m64n8k32.s32.s8.s8", 8, "%left, %right, 1");
    let body = format!("add.u64 %right, %right, {}; {product}", 1u64 << 62 | 3 << 49 | (3 * 128 / 16));
    case.check_registers(&run(&body, &[block])[0], "a base offset");
}

/// A form of `tcgen05.mma`.
#[derive(Clone, Copy)]
struct Form {
    kind: &'static str,
    ty: Type,
    /// Of the type, in an instruction descriptor.
    number: u32,
    /// M and N.
    shape: [usize; 2],
    blocks: usize,
    is_sparse: bool,
    is_in_cells: bool,
    scales: usize,
    /// The modes that give the lane of a row of one block, and those that add the lane and the column of a column of D.
    /// A column of tensor memory counts 128.
    row_modes: &'static [(usize, usize)],
    column_modes: &'static [(usize, usize)],
}

const FULL: Form = Form {
    kind: "kind::f16",
    ty: F16,
    number: 0,
    shape: [128, 16],
    blocks: 1,
    is_sparse: false,
    is_in_cells: false,
    scales: 0,
    row_modes: &[(128, 1)],
    column_modes: &[(32, 128)],
};
const HALF_OF_THE_LANES: &[(usize, usize)] = &[(16, 1), (4, 32)];

impl Form {
    fn prepare(self) -> (Case, Vec<Block>) {
        let Self { ty, shape: [rows, columns], blocks, .. } = self;
        let depth = if self.is_sparse { 512 } else { 256 } / ty.room;
        let case = Case::new(ty, [rows, columns, depth], self.is_sparse, self.scales);
        let own = rows / blocks;
        // A, its metadata and the scale factors are in each fold of the lanes.
        let folds = self.column_modes.get(1).map_or(1, |&(count, _)| count);
        let block = |member: usize| {
            let mut block = Block::new();
            block.share(0, 256, ty, if self.is_in_cells { &[] } else { &case.left[member * own..][..own] });
            block.share(SHARED_RIGHT, 512, ty, &case.right[member * columns / blocks..][..columns / blocks]);
            for (fold, row) in (0..folds).flat_map(|fold| (0..own).map(move |row| (fold, row))) {
                let (lane, whole) = (fold * own + at(self.row_modes, row), member * own + row);
                for (k, &value) in case.left[whole].iter().enumerate().filter(|_| self.is_in_cells) {
                    block.set(lane, LEFT, k * ty.room, ty.contained(value));
                }
                for (group, &indices) in case.metadata[whole].iter().enumerate() {
                    let offset = at(&[(8, 1), (2, 2048), (8, 16)], lane) + at(&[(4, 512), (2, 8)], group);
                    match ty.room {
                        16.. => block.set(offset % 128, METADATA + 1, offset / 128, indices),
                        _ => block.set(lane, METADATA, 4 * group, indices),
                    }
                }
                block.set(lane, SCALES[0] + row / 32, 0, case.factors(0, whole));
            }
            for (lane, column) in (0..THREADS).map(|it| (it, it % 32)).filter(|&(_, column)| column < columns / folds) {
                block.set(lane, SCALES[1], 0, case.factors(1, lane * folds / THREADS * columns / folds + column));
            }
            block
        };
        let blocks = (0..blocks).map(block).collect();
        (case, blocks)
    }

    /// `last` are the operands from the lanes that are disabled on.
    fn instruction(self, last: &str) -> String {
        let Self { kind, number, shape: [rows, columns], blocks, .. } = self;
        let mut bits = number << 7 | number << 10 | (columns as u32 / 8) << 17 | (rows as u32 / 16) << 24;
        bits |= if self.scales > 0 { 1 << 23 } else { (1 + u32::from(self.ty.exponent_bits == 0)) << 4 };
        bits |= if self.is_sparse { 4 | u32::from(self.ty.room >= 16) } else { 0 };
        let (sparse, metadata) = if self.is_sparse { (".sp", "[%cells+44], ") } else { ("", "") };
        let left = if self.is_in_cells { "[%cells+32]" } else { "%left" };
        let scales = if self.scales > 0 { "[%cells+48], [%cells+52], " } else { "" };
        format!(
            "tcgen05.mma{sparse}.cta_group::{blocks}.{kind} [%cells], {left}, %right, {metadata}{bits}, {scales}{last};"
        )
    }

    /// `right(row, column)` gives the bits of D.
    fn check_with(self, blocks: &[Block], last: &str, right: impl Fn(usize, usize) -> u32) {
        let instruction = self.instruction(last);
        let blocks = run_in_cells(&instruction, blocks);
        let [rows, columns] = self.shape;
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
            let own = rows / self.blocks;
            let offset = at(self.row_modes, row % own) + at(self.column_modes, column);
            assert_eq!(
                blocks[row / own].get(offset % 128, offset / 128),
                right(row, column),
                "{instruction} {row}, {column}"
            );
        }
    }

    fn check(self) {
        let (case, blocks) = self.prepare();
        self.check_with(&blocks, "1", |row, column| case.sum(row, column));
    }
}

const STATIONARY: Form = Form { kind: "ws.kind::f16", shape: [32, 64], column_modes: &[(16, 128), (4, 32)], ..FULL };

fn tcgen05_in_one_block() {
    let sparse = Form { is_sparse: true, ..FULL };
    let forms = [
        Form { kind: "kind::f8f6f4.collector::a::fill", ty: PADDED_E3M2, number: 4, ..FULL },
        Form { kind: "kind::mxf8f6f4.block_scale", ty: PADDED_E2M1, number: 5, scales: 1, is_in_cells: true, ..FULL },
        Form { shape: [64, 8], row_modes: HALF_OF_THE_LANES, ..sparse },
        Form { kind: "kind::tf32", ty: TF32, number: 2, is_in_cells: true, ..sparse },
        Form { kind: "kind::i8", ty: S8, number: 1, ..sparse },
        Form { kind: "kind::mxf4nvf4.block_scale.block16", ty: E2M1, number: 1, scales: 4, ..sparse },
        Form { is_in_cells: true, ..STATIONARY },
        Form { shape: [64, 64], column_modes: &[(32, 128), (2, 64)], is_sparse: true, ..STATIONARY },
    ];
    forms.into_iter().for_each(Form::check);
}

fn tcgen05_in_a_pair() {
    let pair = Form { blocks: 2, shape: [256, 32], ..FULL };
    let folded = Form { shape: [128, 32], column_modes: &[(16, 128), (2, 64)], ..pair };
    let forms = [
        Form { kind: "kind::mxf4.block_scale", ty: E2M1, number: 1, scales: 2, ..pair },
        Form { is_in_cells: true, ..folded },
        Form { kind: "kind::mxf8f6f4.block_scale", ty: E4M3, scales: 1, ..folded },
        Form { shape: [128, 32], row_modes: HALF_OF_THE_LANES, is_sparse: true, ..pair },
    ];
    forms.into_iter().for_each(Form::check);
}

fn tcgen05_leaves_out_rows_and_columns() {
    // C is 8 everywhere, and is divided by 8. Rows 1 and 127 are disabled.
    let (case, mut blocks) = FULL.prepare();
    (0..THREADS * 16).for_each(|it| blocks[0].set(it / 16, it % 16, 0, F32.encode(8)));
    FULL.check_with(&blocks, "{2, 0, 0, 0x80000000}, 1, 3", |row, column| match row {
        1 | 127 => F32.encode(8),
        _ => (f32::from_bits(case.sum(row, column)) + 1.0).to_bits(),
    });

    // The last example of ISA 9.7.16.4.3, with its four masks.
    let masks = [0b1100_0011_1000_0111, 0b1110_0001_1100_0011, 0b0000_1110_0001_1100, 0b0001_1100_0011_1000];
    let (case, blocks) = STATIONARY.prepare();
    STATIONARY.check_with(&blocks, "0, 0x0203028301020100", |row, column| {
        if masks[column / 16] >> (column % 16) & 1 == 1 || column >= 62 { 0 } else { case.sum(row, column + 2) }
    });
}

/// Each word is different.
fn numbered() -> Block {
    let registers = (0..(THREADS * REGISTERS) as u32).map(|word| word << 16 | word).collect();
    let mut random = noise(7);
    Block { registers, shared: (0..SHARED_WORDS).map(|_| random() as u32).collect() }
}

fn tcgen05_copies_and_shifts() {
    let before = numbered();
    let operations = "tcgen05.cp.cta_group::1.128x256b [%cells], %left;
        tcgen05.cp.cta_group::1.64x128b.warpx2::02_13 [%cells+8], %left;
        tcgen05.cp.cta_group::1.64x128b.warpx2::01_23 [%cells+12], %left;
        tcgen05.cp.cta_group::1.32x128b.warpx4.b8x16.b4x16_p64 [%cells+16], %left;
        tcgen05.shift.cta_group::1.down [%cells+24];
        add.u32 %w0, %cells, 0x1f0018;
        tcgen05.cp.cta_group::1.4x256b [%w0], %left;";
    let after = &run_in_cells(operations, std::slice::from_ref(&before))[0];
    let source = |row: usize, word: usize| before.shared[at(&[(8, 4), (16, 64)], row) + at(&[(4, 1), (2, 32)], word)];
    for (lane, word) in (0..THREADS).flat_map(|lane| (0..8).map(move |word| (lane, word))) {
        assert_eq!(after.get(lane, word), source(lane, word));
        assert_eq!(
            after.get(lane, 8 + word),
            source(if word < 4 { lane % 64 } else { lane / 64 * 32 + lane % 32 }, word % 4)
        );
        let nibbles = source(lane % 32, word % 4 / 2) >> (word % 2 * 16);
        assert_eq!(
            after.get(lane, 16 + word % 4),
            (0..4).map(|it| (nibbles >> (4 * it) & 15) << (8 * it + 2)).sum::<u32>()
        );
        let shifted = if lane % 32 == 31 { source(lane / 32, word) } else { before.get(lane + 1, 24 + word) };
        assert_eq!(after.get(lane, 24 + word), shifted);
    }
}

fn tcgen05_loads_in_every_shape() {
    // In cells of rows of 16, by thread and by register.
    type Modes = &'static [(usize, usize)];
    let shapes: [(&str, Modes, Modes); 4] = [
        ("16x64b.x4", &[(2, 128), (2, 1), (8, 16)], &[(4, 2)]),
        ("16x128b.x2", &[(4, 1), (8, 16)], &[(2, 128), (2, 4)]),
        ("16x256b.x1", &[(4, 2), (8, 16)], &[(2, 1), (2, 128)]),
        ("16x128b.x2.pack::16b", &[(4, 2), (8, 16)], &[(2, 128), (2, 8)]),
    ];
    let before = numbered();
    let loads = shapes
        .iter()
        .enumerate()
        .map(|(index, (shape, ..))| format!("tcgen05.ld.sync.aligned.{shape}.b32 {}, [%mine];", list(4 * index, 4)));
    let body = format!(
        "@%warp tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 32;
        bar.sync 0; ld.shared.u32 %cells, [slot]; and.b32 %mine, %thread, 96; mad.lo.u32 %mine, %mine, 65536, %cells;
        tcgen05.st.sync.aligned.32x32b.x16.b32 [%mine], {}; tcgen05.wait::st.sync.aligned;
        {} tcgen05.ld.red.sync.aligned.32x32b.x2.max.u32 {{%v16, %v17}}, %v18, [%mine+3];
        tcgen05.wait::ld.sync.aligned; bar.sync 0; @%warp tcgen05.dealloc.cta_group::1.sync.aligned.b32 %cells, 32;",
        list(0, 16),
        loads.collect::<String>()
    );
    let after = &run(&body, std::slice::from_ref(&before))[0];
    for (thread, register) in (0..THREADS).flat_map(|thread| (0..16).map(move |register| (thread, register))) {
        let (_, threads, registers) = shapes[register / 4];
        let offset = at(threads, thread % 32) + at(registers, register % 4);
        let cell = |next: usize| before.get(thread / 32 * 32 + offset / 16, offset % 16 + next);
        assert_eq!(after.get(thread, register), if register < 12 { cell(0) } else { cell(1) << 16 | cell(0) & 0xffff });
        assert_eq!(after.get(thread, 18), before.get(thread, 4));
    }
}

fn matrices_of_bytes_are_loaded_and_stored() {
    let before = numbered();
    let body = "@%warp ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {%v0, %v1}, [%row];
        @%warp ldmatrix.sync.aligned.m8n16.x1.shared.b8x16.b6x16_p32 {%v2}, [%row];
        @%warp stmatrix.sync.aligned.m16n8.x1.trans.shared.b8 [%row+1024], {%v0};";
    let after = &run(body, std::slice::from_ref(&before))[0];
    let bits = |block: &Block, start: usize, count: usize| {
        (start..start + count).rfold(0, |all, bit| all << 1 | block.shared[bit / 32] >> (bit % 32) & 1)
    };
    for (lane, byte) in (0..32).flat_map(|lane| (0..8).map(move |byte| (lane, byte))) {
        let held = |first: usize, byte: usize| after.get(lane, first + byte / 4) >> (byte % 4 * 8) & 0xff;
        let loaded = at(&[(4, 64), (8, 1)], lane) + at(&[(4, 16), (2, 8)], byte);
        assert_eq!(held(0, byte), bits(&before, 8 * loaded, 8));
        assert_eq!(held(2, byte % 4), bits(&before, at(&[(4, 24), (8, 128)], lane) + byte % 4 * 6, 6));
        let stored = 1024 + at(&[(4, 32), (8, 1)], lane) + at(&[(2, 16), (2, 8)], byte % 4);
        assert_eq!(held(0, byte % 4), bits(after, 8 * stored, 8));
    }
}
