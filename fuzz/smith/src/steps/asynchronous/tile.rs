//! Tensor copies (PTX ISA 9.7.9.25.5) of tiles that may lie partly outside their tensor.

use warpsmith_ir::{Type, Value};
use warpsmith_launch::{Buffer, ElementType, Expect, Launch, TensorMap};

use super::bulk::CHUNK;
use super::mbarrier::{Mbarrier, Users};
use crate::build::Smith;
use crate::number::Ty;

const MAP_ALIGN: usize = 64;

/// A tensor of words, and each block's tile of it. Axis 0 is the innermost.
struct Tiling {
    shape: Vec<usize>,
    tile: Vec<usize>,
    /// By block.
    corners: Vec<Vec<i64>>,
}

impl Tiling {
    fn words(&self) -> usize {
        self.shape.iter().product()
    }

    fn tile_words(&self) -> usize {
        self.tile.iter().product()
    }

    /// Where a word of a block's tile lies in the tensor, if it does.
    fn position(&self, block: usize, mut word: usize) -> Option<usize> {
        let (mut position, mut stride) = (0, 1);
        for ((&size, &extent), &corner) in self.shape.iter().zip(&self.tile).zip(&self.corners[block]) {
            let place = usize::try_from(corner + (word % extent) as i64).ok().filter(|&place| place < size)?;
            position += stride * place;
            stride *= size;
            word /= extent;
        }
        Some(position)
    }
}

impl Smith<'_> {
    /// What lies outside the tensor is loaded as zero.
    pub(in crate::steps) fn tile_load(&mut self) {
        if !self.may_copy_in_bulk() {
            return self.small_copies();
        }
        let mut tiling = self.tiling(usize::MAX);
        let mut draw = self.draw.fork();
        for (axis, corner) in tiling.corners.iter_mut().flat_map(|corner| corner.iter_mut().enumerate()) {
            if draw.percent(12) {
                *corner -= if axis == 0 { CHUNK as i64 } else { 1 };
            }
        }
        let words: Vec<u64> = (0..tiling.words()).map(|_| u64::from(draw.bits() as u32)).collect();
        let place = self.tile_operands(&tiling, Buffer::from_bits(ElementType::U32, words.iter().copied()));
        let suffix = format!(".tile.{}d", tiling.shape.len());
        let issue = &mut |smith: &mut Self, stage: Value, mbarrier: Mbarrier| {
            smith.copy_to_own_block(
                "tensor.g2s",
                [".cta", ""],
                &suffix,
                stage,
                &[&[mbarrier.address], &place[..]].concat(),
            );
        };
        let word_at = |block, word| tiling.position(block, word).map_or(0, |position| words[position]);
        self.load_stage(tiling.tile_words(), Users::Block, issue, &word_at);
    }

    /// What lies outside the tensor is not stored.
    pub(in crate::steps) fn tile_store(&mut self) {
        let block = self.block_threads();
        if !self.may_copy_in_bulk() || block < CHUNK {
            return self.small_copies();
        }
        let tiling = self.tiling(block);
        let (stage, stored) = self.fill_stage();
        let mut elements = vec![Some(0); tiling.words()];
        for thread in self.active().filter(|thread| thread % block < tiling.tile_words()) {
            if let Some(position) = tiling.position(thread / block, thread % block) {
                elements[position] = stored.of_thread(thread).map(|bits| bits[0] as u64);
            }
        }
        let zeros = Buffer::zeros(ElementType::U32, elements.len() as u64);
        let place = self.tile_operands(&tiling, Buffer { expect: Some(Expect { elements, tolerance: None }), ..zeros });
        self.store_stage(&format!("tensor.s2g.tile.{}d", tiling.shape.len()), &[&[stage.start], &place[..]].concat());
    }

    /// Tiles of at most `most_words`, which stand side by side along the innermost axis.
    fn tiling(&mut self, most_words: usize) -> Tiling {
        let blocks = self.threads / self.block_threads();
        let axes = self.draw.pick(&[1, 2, 2, 2, 3, 4, 5]);
        let mut tile = vec![1; axes];
        tile[0] = CHUNK;
        for _ in 0..2 {
            if 2 * tile.iter().product::<usize>() <= most_words {
                tile[self.draw.below(axes)] *= 2;
            }
        }
        let mut corner: Vec<i64> = (0..axes).map(|_| self.draw.percent(30).into()).collect();
        corner[0] = 0;
        let mut shape: Vec<usize> = tile.iter().map(|extent| extent + usize::from(self.draw.percent(40))).collect();
        shape[0] = tile[0] * blocks;
        let of_block = |block: usize| [&[(block * tile[0]) as i64], &corner[1..]].concat();
        Tiling { shape, corners: (0..blocks).map(of_block).collect(), tile }
    }

    /// The address of a new map of `tensor`, and the corner of the block's tile.
    fn tile_operands(&mut self, tiling: &Tiling, tensor: Buffer) -> Vec<Value> {
        let name = format!("tensor{}", self.launch.memories.len());
        // The bytes of a map are the launch file's own affair.
        let description = format!(
            "[[memory]]\nname = '{name}'\ntype = 'u32'\nzeros = {}\n\
             [[arg]]\ntensor_map = {{ memory = '{name}', shape = {:?}, box = {:?} }}",
            tiling.words(),
            tiling.shape,
            tiling.tile,
        );
        let mut described = Launch::parse(&description).expect("a tiling keeps to the rules of a tensor map");
        described.memories[0].buffer = tensor;
        self.launch.memories.append(&mut described.memories);
        self.launch.args.append(&mut described.args);

        let bytes = self.module.cx.array_type(Type::I8, TensorMap::SIZE as u64);
        let attributes = self.byval(bytes, MAP_ALIGN);
        let attributes = self.grid_constant(attributes);
        let mut operands = vec![self.hand_down(&mut |kernel| kernel.add_param(Type::PTR, attributes))];
        let block = self.block_threads();
        for axis in 0..tiling.shape.len() {
            let of_thread = |thread: usize| tiling.corners[thread / block][axis] as u128;
            let is_uniform = (0..self.threads).all(|thread| of_thread(thread) == of_thread(0));
            let place = match is_uniform && self.draw.coin() {
                true => self.splat(Ty::I32, of_thread(0)),
                false => self.input_with(Ty::I32, &mut |_, thread| of_thread(thread)),
            };
            operands.push(place.value);
        }
        operands
    }
}
