//! The frame around the steps: the shape of the launch, each thread's number, and the kernel's own attributes.

use warpsmith_ir::{
    AttributeValue, Attributes, BinaryOp, CallingConvention, CastOp, Function, Global, GlobalData, GlobalKind,
    InstData, Layouts, MetaData, Module, Op, SignatureData, Type, Value,
};
use warpsmith_launch::Launch;

use super::{Frame, Reach, Smith};
use crate::choices::{Draw, LATER_FEATURES_START, TARGET_BYTES, records};
use crate::number::{Ty, int};
use crate::target::Target;
use crate::{Config, Feature, Features};

/// The salt of a step that was drawn again too often, and is left out.
pub(crate) const SKIPPED: u8 = 4;

/// A set of threads is one `u64`.
const MOST_THREADS: u32 = 64;

/// All that decides a case, so that it can be built again in another module.
#[derive(Clone)]
pub(crate) struct Recipe {
    pub(super) config: Config,
    target: Target,
    pub(super) name: String,
    bytes: Vec<u8>,
    /// How often each record was drawn again.
    pub(crate) salts: Vec<u8>,
}

/// What a build gives besides the kernel.
pub(crate) struct Built {
    pub(crate) launch: Launch,
    pub(crate) features: Features,
    /// The traits that only values show, each with its step.
    pub(crate) value_traits: Vec<(&'static str, u32)>,
}

/// One dimension of a launch, and the registers that give a thread's place on it and its size.
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    pub(crate) place: &'static str,
    pub(crate) count: &'static str,
    pub(crate) size: u32,
}

impl Recipe {
    pub(crate) fn new(config: &Config, target: Target, name: String, bytes: Vec<u8>, salts: Vec<u8>) -> Self {
        let of_values = config.avoid.iter().filter(|set| set.iter().all(|name| name.contains('~')));
        let config = Config { features: config.features, avoid: of_values.cloned().collect(), ..Config::default() };
        Recipe { config, target, name, bytes, salts }
    }

    /// Adds the kernel to `module`.
    pub(crate) fn build(&self, module: &mut Module) -> Built {
        module.triple = Some(module.cx.symbol(self.target.triple()));
        module.spelling.spelt_out_splats = self.target.llvm < 19;
        let records = records(&self.bytes);
        let header_from = |start: usize| Draw::new(records[0].get(start..).unwrap_or(&[]), self.salts[0]);
        let mut draw = header_from(TARGET_BYTES);
        let features = self.config.features.draw(&mut draw, &mut header_from(LATER_FEATURES_START), &self.target);
        let mut launch = Launch::default();
        launch.kernel = Some(self.name.clone());
        launch.flags = self.target.flags.clone();
        (launch.grid, launch.block) = draw_shape(&mut draw, features);
        if features.contains(Feature::Clusters) {
            draw_clusters(&mut draw, features, &mut launch);
        }
        let threads = (launch.blocks() * launch.threads_per_block()) as usize;
        let zero = module.cx.int(Type::I32, 0).into();
        let mut smith = Smith {
            module,
            layouts: Layouts::new(self.target.layout()),
            target: &self.target,
            recipe: self,
            records,
            next_record: 1,
            step: 0,
            flushes: features.contains(Feature::Attributes) && draw.percent(55),
            draw,
            features,
            launch,
            threads,
            reach: Reach { threads: int::mask(threads as u32) as u64, certain: true, together: true, repeats: false },
            depth: 0,
            frame: Frame::new(),
            callers: Vec::new(),
            regions: Vec::new(),
            shared_bytes: 0,
            tables: Vec::new(),
            thread_in_block: zero,
            thread_in_grid: zero,
            symbols: 0,
            value_traits: Vec::new(),
        };
        smith.kernel();
        Built { launch: smith.launch, features, value_traits: smith.value_traits }
    }
}

fn likes_full_warps(features: Features) -> bool {
    [Feature::Barriers, Feature::Warps, Feature::Convergence, Feature::Matrices].iter().any(|&it| features.contains(it))
}

fn draw_clusters(draw: &mut Draw, features: Features, launch: &mut Launch) {
    /// Each grid with its clusters. The first three have two blocks.
    const SHAPES: [[[u32; 3]; 2]; 8] = [
        [[2, 1, 1], [2, 1, 1]],
        [[1, 2, 1], [1, 2, 1]],
        [[1, 1, 2], [1, 1, 2]],
        [[3, 1, 1], [3, 1, 1]],
        [[4, 1, 1], [2, 1, 1]],
        [[4, 1, 1], [4, 1, 1]],
        [[2, 2, 1], [1, 2, 1]],
        [[2, 1, 2], [2, 1, 2]],
    ];
    let (shapes, blocks): (&[_], &[_]) = match likes_full_warps(features) {
        true => (&SHAPES[..3], &[[32, 1, 1], [8, 2, 2]]),
        false => (&SHAPES, &[[4, 1, 1], [8, 1, 1], [2, 3, 1]]),
    };
    let [grid, cluster] = draw.pick(shapes);
    launch.grid = grid;
    launch.cluster = Some(cluster);
    launch.block = draw.pick(blocks);
}

fn draw_shape(draw: &mut Draw, features: Features) -> ([u32; 3], [u32; 3]) {
    let together = likes_full_warps(features);
    if features.contains(Feature::Messages) && draw.percent(70) {
        let shapes: &[[u32; 2]] = if together { &[[2, 32]] } else { &[[2, 8], [3, 4], [4, 2], [2, 32], [1, 40]] };
        let [blocks, threads] = draw.pick(shapes);
        return ([blocks, 1, 1], [threads, 1, 1]);
    }
    if !features.contains(Feature::Grids) {
        let sizes: &[u32] = if together { &[32, 32, 64, 40] } else { &[8, 8, 12, 12, 16, 16, 32] };
        return ([1; 3], [draw.pick(sizes), 1, 1]);
    }
    let mut sizes = [1; 6];
    if together {
        sizes[..3].copy_from_slice(&draw.pick(&[[4, 4, 2], [8, 2, 2], [2, 8, 4], [16, 1, 2]]));
    }
    for _ in 0..6 {
        let axis = draw.below(6);
        let factor = draw.pick(&[2, 2, 3]);
        if sizes.iter().product::<u32>() * factor <= MOST_THREADS / if together { 1 } else { 2 } {
            sizes[axis] *= factor;
        }
    }
    ([sizes[3], sizes[4], sizes[5]], [sizes[0], sizes[1], sizes[2]])
}

impl Smith<'_> {
    fn kernel(&mut self) {
        let mut signature = SignatureData::new(self.module.cx.function_type(Type::VOID, &[], false));
        let by_annotation = self.has(Feature::Attributes) && self.draw.percent(30);
        if !by_annotation {
            signature.convention = CallingConvention::PtxKernel;
        }
        signature.function = self.tuning();
        if let Some([x, y, z]) = self.launch.cluster.filter(|_| self.target.llvm >= 21 && self.draw.coin()) {
            let sizes = AttributeValue::Text(self.module.cx.symbol(&format!("{x},{y},{z}")));
            signature.function = self.module.cx.with_attribute(signature.function, "nvvm.cluster_dim", sizes);
        }
        let bounds = (self.has(Feature::Attributes) && self.draw.coin()).then(|| self.draw.pick(&["max", "req"]));

        self.number_threads();
        self.steps(self.records.len());
        if self.frame.pool.is_empty() {
            let filler = self.fresh(Ty::I32);
            self.keep(filler);
        }
        self.flush(0);
        self.emit(Op::Ret, Type::VOID, &[]);
        self.finish_tables();

        let outline = Function { signature: self.module.cx.intern_signature(signature.clone()), data: Vec::new() };
        let name = self.module.cx.symbol(&self.recipe.name);
        let kernel = self.module.add_global(GlobalData::new(name, GlobalKind::Function(outline), Type::PTR));
        let frame = std::mem::replace(&mut self.frame, Frame::new());
        self.define(kernel, frame, signature);
        if by_annotation {
            self.annotate(kernel, "kernel", 1);
        }
        if let Some(kind) = bounds {
            for (axis, size) in ["x", "y", "z"].into_iter().zip(self.launch.block) {
                self.annotate(kernel, &format!("{kind}ntid{axis}"), size);
            }
        }
    }

    /// Attributes that change how a function is compiled, and not what it does.
    pub(crate) fn tuning(&mut self) -> Attributes {
        let choices: [&[&str]; 6] = [&[], &[], &["nounwind"], &["optsize"], &["minsize"], &["noinline", "optnone"]];
        let keys = if self.has(Feature::Attributes) { self.draw.pick(&choices) } else { &[] };
        keys.iter().fold(Attributes::EMPTY, |set, key| self.attribute(set, key))
    }

    fn annotate(&mut self, kernel: Global, key: &str, value: u32) {
        let module = &mut *self.module;
        let items = [
            MetaData::Const(module.address_of(kernel)),
            MetaData::Text(module.cx.symbol(key)),
            MetaData::Const(module.cx.int(Type::I32, value.into())),
        ];
        let node = super::tuple(module, items);
        module.add_named_nodes("nvvm.annotations", &[node]);
    }

    /// The axes of the grid and then of a block, from the one that changes most slowly.
    pub(crate) fn axes(&self) -> [Axis; 6] {
        let [grid_x, grid_y, grid_z] = self.launch.grid;
        let [x, y, z] = self.launch.block;
        [
            Axis { place: "ctaid.z", count: "nctaid.z", size: grid_z },
            Axis { place: "ctaid.y", count: "nctaid.y", size: grid_y },
            Axis { place: "ctaid.x", count: "nctaid.x", size: grid_x },
            Axis { place: "tid.z", count: "ntid.z", size: z },
            Axis { place: "tid.y", count: "ntid.y", size: y },
            Axis { place: "tid.x", count: "ntid.x", size: x },
        ]
    }

    fn number_threads(&mut self) {
        let axes = self.axes();
        self.thread_in_block = self.number_along(&axes[3..]).unwrap_or(self.thread_in_block);
        self.thread_in_grid = self.thread_in_block;
        if let Some(block) = self.number_along(&axes[..3]) {
            let size = self.int(Type::I32, self.block_threads() as i128);
            let first = self.early(Op::Binary(BinaryOp::Mul), Type::I32, &[block, size]);
            self.thread_in_grid = self.early(Op::Binary(BinaryOp::Add), Type::I32, &[first, self.thread_in_block]);
        }
        if self.target.is_64_bit && self.draw.percent(70) {
            let op = Op::Cast(self.draw.pick(&[CastOp::ZExt, CastOp::SExt]));
            self.thread_in_grid = self.early(op, Type::I64, &[self.thread_in_grid]);
        }
    }

    fn number_along(&mut self, axes: &[Axis]) -> Option<Value> {
        let mut number: Option<Value> = None;
        for axis in axes.iter().filter(|axis| axis.size > 1) {
            let place = self.early_register(axis.place);
            number = Some(number.map_or(place, |outer| {
                let size = self.early_register(axis.count);
                let scaled = self.early(Op::Binary(BinaryOp::Mul), Type::I32, &[outer, size]);
                self.early(Op::Binary(BinaryOp::Add), Type::I32, &[scaled, place])
            }));
        }
        number
    }

    fn early(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.emit_early(InstData::new(op, ty, operands)).into()
    }

    fn early_register(&mut self, name: &str) -> Value {
        let call = self.intrinsic_call(&format!("nvvm.read.ptx.sreg.{name}"), Type::I32, &[]);
        self.emit_early(call).into()
    }
}
