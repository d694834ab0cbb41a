//! `spcompress` and `spdecompress`, in each shape that PTX has.

use warpsmith_launch::{Arg, Buffer, ElementType};

use super::{Form, NEWEST, Numbers, launch, zeros};

/// Of each argument and result.
const WORDS: usize = 256;

/// The widths are in bits.
#[derive(Clone, Copy)]
struct Shape {
    element_width: usize,
    index_width: usize,
    kept: usize,
    group: usize,
    groups: usize,
}

/// As IR spells a type, and as the name of an intrinsic does.
fn vector(lanes: usize, width: usize) -> [String; 2] {
    if (lanes, width) == (1, 32) {
        ["i32".into(), "i32".into()]
    } else {
        [format!("<{lanes} x i{width}>"), format!("v{lanes}i{width}")]
    }
}

impl Shape {
    /// Of the metadata, the sparse vector and the dense one.
    fn vectors(self) -> [(usize, usize); 3] {
        let count = self.kept * self.groups;
        let metadata = (count * self.index_width).div_ceil(32);
        [(metadata, 32), (count, self.element_width), (self.group * self.groups, self.element_width)]
    }

    fn exists(self) -> bool {
        let words = self.vectors().map(|(lanes, width)| (lanes * width).div_ceil(32));
        let dense_width = self.group * self.groups * self.element_width;
        self.kept < self.group
            && self.kept * self.element_width <= 32
            && self.group <= 1 << self.index_width
            && (32..=4096).contains(&dense_width)
            && words.iter().sum::<usize>() <= 253
    }

    fn form(self, name: &str, body: &str, inputs: [Vec<u32>; 2]) -> Form {
        let ir = format!("define ptx_kernel void @k(ptr %a, ptr %b, ptr %out) {{\n{body}\nret void\n}}");
        let [a, b] =
            inputs.map(|words| Arg::Buffer(Buffer::from_bits(ElementType::U32, words.into_iter().map(u64::from))));
        let name = format!("{name}.b{}.{}:{}", self.index_width, self.kept, self.group);
        Form { name, ir, launch: launch(1, [a, b, zeros(WORDS as u64)]), target: NEWEST }
    }

    fn compression(self, numbers: &mut Numbers) -> Form {
        let [[metadata, m], [sparse, s], [dense, d]] = self.vectors().map(|(lanes, width)| vector(lanes, width));
        let name = format!("llvm.nvvm.spcompress.{m}.{s}.{d}");
        let body = format!(
            "%dense = load {dense}, ptr %a, align 4
            %descriptor = load i32, ptr %b
            %both = call {{{metadata}, {sparse}}} @{name}({dense} %dense, i32 %descriptor, i32 {}, i32 4)
            store {{{metadata}, {sparse}}} %both, ptr %out, align 4",
            self.index_width
        );
        // The two low bits of its elements tell those of a group apart, so few groups have a tie.
        let places = if self.element_width == 8 { [0x0302_0100; 2] } else { [0x0001_0000, 0x0003_0002] };
        let dense = (0..WORDS).map(|word| numbers.bits() & 0xfcfc_fcfc | places[word % 2]).collect();
        let descriptor = numbers.bits() % if self.element_width == 8 { 24 } else { 8 };
        self.form(&name, &body, [dense, vec![descriptor]])
    }

    fn decompression(self, numbers: &mut Numbers) -> Form {
        let [[metadata, m], [sparse, s], [dense, d]] = self.vectors().map(|(lanes, width)| vector(lanes, width));
        let name = format!("llvm.nvvm.spdecompress.{d}.{m}.{s}");
        let body = format!(
            "%metadata = load {metadata}, ptr %a, align 4
            %sparse = load {sparse}, ptr %b, align 4
            %dense = call {dense} @{name}({metadata} %metadata, {sparse} %sparse, i32 {}, i32 {})
            store {dense} %dense, ptr %out, align 4",
            self.index_width, self.group
        );
        let within_groups = u32::MAX / ((1 << self.index_width) - 1) * (self.group as u32 - 1);
        let inputs = [within_groups, u32::MAX].map(|mask| (0..WORDS).map(|_| numbers.bits() & mask).collect());
        self.form(&name, &body, inputs)
    }
}

pub(super) fn forms() -> Vec<Form> {
    let mut numbers = Numbers::new();
    let mut forms = Vec::new();
    for (element_width, index_width) in [(8, 2), (8, 4), (16, 2), (16, 4)] {
        for repeats in [1, 2, 4, 8, 16, 32, 64] {
            let groups = repeats * 16 / element_width;
            forms.push(Shape { element_width, index_width, kept: 2, group: 4, groups }.compression(&mut numbers));
            let factors = [1, 2, 4].into_iter().flat_map(|kept| [2, 4, 8, 16].map(|group| (kept, group)));
            let shapes =
                factors.map(|(kept, group)| Shape { element_width, index_width, kept, group, groups: repeats });
            forms.extend(shapes.filter(|shape| shape.exists()).map(|shape| shape.decompression(&mut numbers)));
        }
    }
    forms
}
