//! Stencils: each cell of a grid becomes a weighted sum of its neighbours.

use super::grid::{AXES, Border, CENTRE, Grid, Offset, Point};
use super::{Random, definition, join};

const COUNTERS: [&str; 3] = ["dx", "dy", "dz"];

/// Which cells a thread computes.
#[derive(Clone, Copy, PartialEq)]
enum Walk {
    /// One, in a launch with the dimensions of the grid.
    Cell,
    /// One, whose coordinates come from a flat number by division.
    Flat,
    /// Every so many along each axis.
    GridStride,
    /// All along the last axis.
    March,
    /// The same, with the cells before and behind kept in registers.
    Queue,
    /// One, from a tile in shared memory.
    Tile,
}

#[derive(Clone, Copy)]
enum Weights {
    Equal,
    Literals,
    ConstantMemory,
    Buffer,
}

struct Stencil<'a> {
    name: &'a str,
    grid: Grid,
    walk: Walk,
    real: &'static str,
    radius: i32,
    is_box: bool,
    /// What stands before each loop over the neighbours. With `None` they are written out.
    pragma: Option<&'static str>,
    weights: Weights,
    fields: &'static [&'static str],
    /// Whether each field has a result of its own, and not one for all.
    keeps_fields_apart: bool,
    /// Whether threads start at the first inner cell, and not at the border.
    starts_inside: bool,
}

pub(super) fn write(name: &str, random: &mut Random) -> String {
    use Walk::*;
    let grid = Grid::new(random);
    let walks = [Cell, Cell, Cell, GridStride, Tile, Flat, March, Queue];
    let walk = random.pick(&walks[..if grid.dimensions == 1 { 5 } else { 8 }]);
    let is_box = grid.dimensions > 1 && walk != Queue && random.percent(40);
    let radius = match (is_box, grid.dimensions) {
        (true, 3) => 1,
        (true, _) => random.pick(&[1, 1, 2]),
        (false, _) => random.pick(&[1, 1, 1, 2, 2, 3, 4]),
    };
    let fields = if matches!(walk, Tile | Queue) { 1 } else { random.pick(&[1, 1, 1, 2, 3]) };
    let stencil = Stencil {
        name,
        grid,
        walk,
        real: random.pick(&["float", "float", "double"]),
        radius,
        is_box,
        pragma: random.pick(&[None, None, Some(""), Some("#pragma unroll\n")]),
        weights: random.pick(&[Weights::Equal, Weights::Literals, Weights::ConstantMemory, Weights::Buffer]),
        fields: &["u", "v", "w"][..fields],
        keeps_fields_apart: random.percent(50),
        starts_inside: random.percent(40),
    };
    stencil.source(random)
}

/// The point that lies `offset` from the centre along one axis.
fn along(axis: usize, offset: Offset) -> Point {
    let mut point = CENTRE;
    point[axis] = offset;
    point
}

impl Stencil<'_> {
    fn source(&self, random: &mut Random) -> String {
        let Stencil { name, real, .. } = self;
        let restrict = random.restrict();
        let mut parameters = self.grid.parameters();
        for field in self.fields {
            parameters.push(format!("const {real} *{restrict}{field}"));
            parameters.push(format!("{real} *{restrict}next_{field}"));
        }
        parameters.push(format!("const {real} *{restrict}weights"));
        parameters.push(format!("{real} scale"));
        let walk = match self.walk {
            Walk::Cell | Walk::March => self.by_threads(),
            Walk::Flat => self.by_division(),
            Walk::GridStride => self.by_grid_strides(),
            Walk::Queue => self.by_queue(),
            Walk::Tile => self.by_tile(),
        };
        let kernel = definition(name, &parameters, &(self.grid.declarations() + &walk));
        format!("__constant__ {real} {name}_weights[32];\n{kernel}")
    }

    /// How many cells at each end of an axis are not computed.
    fn margin(&self) -> i32 {
        if self.grid.border == Border::Skipped { self.radius } else { 0 }
    }

    fn is_outside(&self, axes: &[&str], may_be_low: bool) -> String {
        let test = |axis| match self.margin() {
            0 => format!("{axis} >= n{axis}"),
            margin if may_be_low => format!("{axis} < {margin} || {axis} >= n{axis} - {margin}"),
            margin => format!("{axis} >= n{axis} - {margin}"),
        };
        join(axes.iter().map(test), " || ")
    }

    /// Declares the thread's coordinates along `axes`, and returns if they are outside.
    fn own_coordinates(&self, axes: &[&str]) -> String {
        let start = if self.starts_inside { self.margin() } else { 0 };
        let declare = |axis| format!("const {} {axis} = {} + {start};\n", self.grid.integer, thread_number(axis));
        let declarations = join(axes.iter().copied().map(declare), "");
        format!("{declarations}if ({}) return;\n", self.is_outside(axes, !self.starts_inside))
    }

    fn by_threads(&self) -> String {
        let axes = self.grid.axes();
        if self.walk == Walk::Cell {
            return self.own_coordinates(axes) + &self.update();
        }
        let (across, last) = (&axes[..axes.len() - 1], axes[axes.len() - 1]);
        format!("{}{} {{\n{}}}\n", self.own_coordinates(across), self.march(last), self.update())
    }

    fn march(&self, axis: &str) -> String {
        format!("for ({} {axis} = {1}; {axis} < n{axis} - {1}; {axis}++)", self.grid.integer, self.margin())
    }

    fn by_division(&self) -> String {
        let integer = self.grid.integer;
        let coordinates = match self.grid.dimensions {
            2 => "x = i % nx, y = i / nx",
            _ => "x = i % nx, y = i / nx % ny, z = i / (nx * ny)",
        };
        format!(
            "const {integer} i = {};\nconst {integer} {coordinates};\nif ({}) return;\n{}",
            thread_number("x"),
            self.is_outside(self.grid.axes(), true),
            self.update()
        )
    }

    fn by_grid_strides(&self) -> String {
        let (integer, margin) = (self.grid.integer, self.margin());
        let header = |axis: &&str| {
            let first = format!("{integer} {axis} = {} + {margin}", thread_number(axis));
            format!("for ({first}; {axis} < n{axis} - {margin}; {axis} += blockDim.{axis} * gridDim.{axis})\n")
        };
        format!("{}{{\n{}}}\n", join(self.grid.axes().iter().rev().map(header), ""), self.update())
    }

    fn by_queue(&self) -> String {
        let Stencil { grid, real, radius, .. } = self;
        let last = grid.dimensions - 1;
        let axis = AXES[last];
        let read = |cells| grid.read("u", along(last, Offset::Fixed(cells)));
        let fill =
            join((-radius..*radius).map(|cells| format!("queue[{}] = {};\n", cells + radius + 1, read(cells))), "");
        let shift = join((0..2 * radius).map(|slot| format!("queue[{slot}] = queue[{}];\n", slot + 1)), "");
        let sum = self.sum("sum", &|point| match point {
            _ if point[..last] == CENTRE[..last] => format!("queue[{radius}{}]", point[last].times("")),
            _ => grid.read("u", point),
        });
        let mut text = self.own_coordinates(&AXES[..last]);
        text += &format!("{real} queue[{}];\n", 2 * radius + 1);
        text += &format!("{{\nconst {} {axis} = {};\n{}{fill}}}\n", grid.integer, self.margin(), self.centre());
        text +=
            &format!("{} {{\n{}{shift}queue[{}] = {};\n", self.march(axis), self.centre(), 2 * radius, read(*radius));
        text + &sum + "next_u[at] = scale * sum;\n}\n"
    }

    /// Each thread loads its own cell, and those near the start of the block load the halo at both ends.
    fn by_tile(&self) -> String {
        let Stencil { grid, real, radius, .. } = self;
        let side = [256, 16, 8][grid.dimensions - 1];
        let tile = |point: Point| {
            let subscript = |axis: usize| format!("[t{}{}]", AXES[axis], point[axis].times(""));
            format!("tile{}", join((0..grid.dimensions).rev().map(subscript), ""))
        };
        let load = |point| format!("{} = {};\n", tile(point), grid.read("u", point));
        let mut text =
            format!("__shared__ {real} tile{};\n", format!("[{}]", side + 2 * radius).repeat(grid.dimensions));
        for axis in grid.axes() {
            text += &format!("const {} {axis} = {} + {};\n", grid.integer, thread_number(axis), self.margin());
            text += &format!("const int t{axis} = threadIdx.{axis} + {radius};\n");
        }
        text += &(self.centre() + &load(CENTRE));
        for (axis, name) in grid.axes().iter().enumerate() {
            let [before, behind] = [-radius, side].map(|cells| load(along(axis, Offset::Fixed(cells))));
            text += &format!("if (threadIdx.{name} < {radius}) {{\n{before}{behind}}}\n");
        }
        text += &format!("__syncthreads();\nif ({}) return;\n", self.is_outside(grid.axes(), false));
        text + &self.sum("sum", &tile) + "next_u[at] = scale * sum;\n"
    }

    fn centre(&self) -> String {
        format!("const {} at = {};\n", self.grid.index_type(), self.grid.index(CENTRE))
    }

    /// Computes and stores the cell at the thread's coordinates.
    fn update(&self) -> String {
        let mut text = self.centre();
        for field in self.fields {
            text += &self.sum(&format!("sum_{field}"), &|point| self.grid.read(field, point));
            if self.keeps_fields_apart {
                text += &format!("next_{field}[at] = {field}[at] + scale * sum_{field};\n");
            }
        }
        if !self.keeps_fields_apart {
            let sums = join(self.fields.iter().map(|field| format!("sum_{field}")), " + ");
            text += &format!("next_u[at] = scale * ({sums});\n");
        }
        text
    }

    /// Declares `total`, the weighted sum of what `read` gives for each neighbour.
    fn sum(&self, total: &str, read: &dyn Fn(Point) -> String) -> String {
        let Stencil { real, radius, .. } = *self;
        let dimensions = self.grid.dimensions;
        let ring = |before, behind| {
            join((0..dimensions).flat_map(|axis| [before, behind].map(|offset| read(along(axis, offset)))), " + ")
        };
        let width = 2 * radius + 1;
        let centre = format!("{}{}", self.weight("0"), read(CENTRE));
        match (self.is_box, self.pragma) {
            (false, None) => {
                let term = |r: i32| {
                    format!(" + {}({})", self.weight(&r.to_string()), ring(Offset::Fixed(-r), Offset::Fixed(r)))
                };
                format!("const {real} {total} = {centre}{};\n", join((1..=radius).map(term), ""))
            }
            (false, Some(pragma)) => {
                let ring = ring(Offset::Counted('-', "r"), Offset::Counted('+', "r"));
                let header = format!("{pragma}for (int r = 1; r <= {radius}; r++)");
                format!("{real} {total} = {centre};\n{header} {total} += {}({ring});\n", self.weight("r"))
            }
            (true, None) => {
                let term = |number: i32| {
                    let mut point = CENTRE;
                    for (axis, offset) in (0..).zip(&mut point[..dimensions]) {
                        *offset = Offset::Fixed(number / width.pow(axis) % width - radius);
                    }
                    self.weight(&number.to_string()) + &read(point)
                };
                format!("const {real} {total} = {};\n", join((0..width.pow(dimensions as u32)).map(term), " + "))
            }
            (true, Some(pragma)) => {
                let mut point = CENTRE;
                let mut text = format!("{real} {total} = 0;\n");
                let mut number = String::from("0");
                for (offset, d) in point.iter_mut().zip(COUNTERS).take(dimensions).rev() {
                    *offset = Offset::Counted('+', d);
                    text += &format!("{pragma}for (int {d} = -{radius}; {d} <= {radius}; {d}++)\n");
                    number = format!("({number}) * {width} + {d} + {radius}");
                }
                format!("{text}{total} += {}{};\n", self.weight(&number), read(point))
            }
        }
    }

    /// The weight of this number, and the sign of multiplication.
    fn weight(&self, number: &str) -> String {
        match self.weights {
            Weights::Equal => String::new(),
            Weights::Literals => format!("({})(0.3 + 0.11 * ({number})) * ", self.real),
            Weights::ConstantMemory => format!("{}_weights[{number}] * ", self.name),
            Weights::Buffer => format!("weights[{number}] * "),
        }
    }
}

fn thread_number(axis: &str) -> String {
    format!("blockIdx.{axis} * blockDim.{axis} + threadIdx.{axis}")
}
