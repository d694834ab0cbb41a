//! A grid of one to three dimensions: its sizes, and how the source finds the neighbours of a cell.

use super::{Random, join};

pub(super) const AXES: [&str; 3] = ["x", "y", "z"];

/// How far a neighbour lies along one axis.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Offset {
    Fixed(i32),
    /// A sign, and the counter of a loop.
    Counted(char, &'static str),
}

pub(super) type Point = [Offset; 3];

pub(super) const CENTRE: Point = [Offset::Fixed(0); 3];

impl Offset {
    /// `+ 2 * stride`, or nothing for zero. An empty stride is 1.
    pub(super) fn times(self, stride: &str) -> String {
        let (sign, amount) = match self {
            Offset::Fixed(0) => return String::new(),
            Offset::Fixed(cells) => (if cells < 0 { '-' } else { '+' }, cells.abs().to_string()),
            Offset::Counted(sign, counter) => (sign, counter.into()),
        };
        match (stride, amount.as_str()) {
            ("", _) => format!(" {sign} {amount}"),
            (_, "1") => format!(" {sign} {stride}"),
            _ => format!(" {sign} {amount} * {stride}"),
        }
    }
}

/// What becomes of a neighbour outside the grid.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Border {
    /// Only inner cells are computed.
    Skipped,
    Clamped,
    /// It wraps round, by a remainder.
    Modulo,
    /// It wraps round, by a comparison.
    Wrapped,
    /// It counts as zero.
    Guarded,
}

/// How an index is spelt.
#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    /// `(z * ny + y) * nx + x`
    Nested,
    /// `x + nx * (y + ny * z)`
    Reversed,
    /// `z * nx * ny + y * nx + x`
    Expanded,
    /// `at + sy`, from the index of the centre.
    Strides,
    /// `(in + at)[sy]`
    Pointer,
}

pub(super) struct Grid {
    pub dimensions: usize,
    /// The type of coordinates and sizes.
    pub integer: &'static str,
    pub border: Border,
    /// A cast that makes an index of 64 bits from coordinates of 32.
    widening: &'static str,
    spelling: Spelling,
    constant_sizes: Option<[u32; 3]>,
    /// The length of a row in memory.
    pitch: &'static str,
}

impl Grid {
    pub(super) fn new(random: &mut Random) -> Self {
        use {Border::*, Spelling::*};
        let dimensions = random.pick(&[1, 2, 2, 2, 3, 3, 3]);
        let integer = random.pick(&["int", "int", "int", "int", "unsigned", "unsigned", "size_t", "long long"]);
        let border = random.pick(&[Skipped, Skipped, Skipped, Skipped, Clamped, Modulo, Wrapped, Guarded]);
        let spellings = [Nested, Reversed, Expanded, Strides, Strides, Pointer];
        let spelling = random.pick(&spellings[..if matches!(border, Skipped | Guarded) { 6 } else { 3 }]);
        let widening = if matches!(integer, "int" | "unsigned") && random.percent(15) { "(size_t)" } else { "" };
        let constant_sizes = random.percent(20).then(|| AXES.map(|_| random.pick(&[64, 100, 130, 256, 512])));
        let pitch = if dimensions > 1 && constant_sizes.is_none() && random.percent(20) { "pitch" } else { "nx" };
        Grid { dimensions, integer, border, widening, spelling, constant_sizes, pitch }
    }

    pub(super) fn axes(&self) -> &'static [&'static str] {
        &AXES[..self.dimensions]
    }

    pub(super) fn parameters(&self) -> Vec<String> {
        let sizes = self.axes().iter().filter(|_| self.constant_sizes.is_none()).map(|axis| format!("n{axis}"));
        let pitch = (self.pitch != "nx").then(|| self.pitch.into());
        sizes.chain(pitch).map(|name| format!("{} {name}", self.integer)).collect()
    }

    /// Declares the constant sizes, and the strides `sy` and `sz`.
    pub(super) fn declarations(&self) -> String {
        let Grid { integer, pitch, widening, .. } = self;
        let sizes = self.constant_sizes.iter().flatten().zip(self.axes());
        let mut text = join(sizes.map(|(size, axis)| format!("const {integer} n{axis} = {size};\n")), "");
        // An offset from a pointer may be negative.
        let stride = match (self.spelling, *integer) {
            (Spelling::Pointer, "size_t" | "long long") => "long long",
            (Spelling::Pointer, _) => "int",
            _ => self.index_type(),
        };
        if self.dimensions > 1 {
            text += &format!("const {stride} sy = {pitch};\n");
        }
        if self.dimensions > 2 {
            text += &format!("const {stride} sz = {widening}{pitch} * ny;\n");
        }
        text
    }

    pub(super) fn index_type(&self) -> &'static str {
        if self.widening.is_empty() { self.integer } else { "size_t" }
    }

    /// The index of `point`, from its coordinates.
    pub(super) fn index(&self, point: Point) -> String {
        let [x, y, z] = [0, 1, 2].map(|axis| self.coordinate(AXES[axis], point[axis]));
        let Grid { pitch, widening, .. } = self;
        match (self.dimensions, self.spelling) {
            (1, _) => x,
            (2, Spelling::Reversed) => format!("{x} + {pitch} * {widening}{y}"),
            (2, _) => format!("{widening}{y} * {pitch} + {x}"),
            (_, Spelling::Nested | Spelling::Pointer) => format!("({widening}{z} * ny + {y}) * {pitch} + {x}"),
            (_, Spelling::Reversed) => format!("{x} + {pitch} * ({y} + ny * {widening}{z})"),
            (_, Spelling::Expanded) => format!("{widening}{z} * {pitch} * ny + {y} * {pitch} + {x}"),
            (_, Spelling::Strides) => format!("{z} * sz + {y} * sy + {x}"),
        }
    }

    /// The value of `field` at `point`, where `at` is the index of the centre.
    pub(super) fn read(&self, field: &str, point: Point) -> String {
        let steps = join(point.iter().zip(["", "sy", "sz"]).map(|(offset, stride)| offset.times(stride)), "");
        let cell = match self.spelling {
            Spelling::Strides => format!("{field}[at{steps}]"),
            Spelling::Pointer => format!("({field} + at)[0{steps}]"),
            _ => format!("{field}[{}]", self.index(point)),
        };
        if self.border != Border::Guarded || point == CENTRE {
            return cell;
        }
        let moved = AXES.into_iter().zip(point).filter(|&(_, offset)| offset != Offset::Fixed(0));
        let is_inside = moved.map(|(axis, offset)| match offset {
            Offset::Fixed(cells @ ..0) => format!("{axis} >= {}", -cells),
            Offset::Fixed(cells) => format!("{axis} + {cells} < n{axis}"),
            Offset::Counted(..) => format!("{axis}{0} >= 0 && {axis}{0} < n{axis}", offset.times("")),
        });
        format!("({} ? {cell} : 0)", join(is_inside, " && "))
    }

    fn coordinate(&self, axis: &str, offset: Offset) -> String {
        let moved = format!("{axis}{}", offset.times(""));
        let size = format!("n{axis}");
        match (self.border, offset) {
            (_, Offset::Fixed(0)) => moved,
            (Border::Skipped | Border::Guarded, _) => format!("({moved})"),
            (Border::Clamped, Offset::Fixed(cells @ ..0)) => format!("({axis} >= {} ? {moved} : 0)", -cells),
            (Border::Clamped, Offset::Fixed(_)) => format!("min({moved}, {size} - 1)"),
            (Border::Clamped, _) => format!("min(max((int)({moved}), 0), (int){size} - 1)"),
            (Border::Modulo, Offset::Fixed(1..)) => format!("(({moved}) % {size})"),
            (Border::Modulo, _) => format!("(({moved} + {size}) % {size})"),
            (Border::Wrapped, Offset::Fixed(cells @ ..0)) => {
                format!("({axis} < {} ? {moved} + {size} : {moved})", -cells)
            }
            (Border::Wrapped, Offset::Fixed(_)) => format!("({moved} >= {size} ? {moved} - {size} : {moved})"),
            (Border::Wrapped, _) => {
                format!("((int)({moved}) < 0 ? {moved} + {size} : {moved} >= {size} ? {moved} - {size} : {moved})")
            }
        }
    }
}
