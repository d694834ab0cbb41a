//! All that a fetch from a texture may give.
//!
//! The CUDA programming guide ("Texture Fetching") defines a linear filter whose weights are "stored in 9-bit fixed
//! point format with 8 bits of fractional value". It does not say how they are rounded. So a position stands for the
//! range between the 256ths on either side of it, which grows where the coordinate is an interval, or is scaled with a
//! rounding. Between two texels the filter is linear along each axis. So its extremes over a box of such ranges lie
//! where each coordinate is at an end of its range or at a whole number, and only those points are tried.

use smallvec::{SmallVec, smallvec};
use warpsmith_launch::{AddressMode, Filter, Image, Sampler};
use warpsmith_machine::{Stop, TexelIndex};

use crate::scalar::format::{Format, Rounding};
use crate::taint::{Cause, Interval, Taint, Val};

const STEP: f64 = 1.0 / 256.0;
/// The relative error of a few operations on `float`s.
const FLOAT_ERROR: f64 = 1.0 / (1 << 21) as f64;
/// A range with more points to try on one axis is not bounded.
const MOST_POINTS: usize = 5;
/// The guide does not say how far from a texture its coordinates still wrap.
const FARTHEST_WRAP: f64 = 65536.0;

/// A number that is taken as `shown`, and may be any from `low` to `high`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub shown: f64,
    pub low: f64,
    pub high: f64,
}

impl Span {
    pub(crate) fn exactly(number: f64) -> Self {
        Self { shown: number, low: number, high: number }
    }

    /// `change` must keep order.
    fn map(self, change: impl Fn(f64) -> f64) -> Self {
        Self { shown: change(self.shown), low: change(self.low), high: change(self.high) }
    }

    fn widened(self, slack: f64) -> Self {
        Self { low: self.low - slack, high: self.high + slack, ..self }
    }

    /// With the error of `float` arithmetic, unless it is a `float`.
    fn rounded(self) -> Self {
        let slack = |end: f64| if f64::from(end as f32) == end { 0.0 } else { end.abs() * FLOAT_ERROR };
        self.widened(slack(self.low).max(slack(self.high)))
    }

    fn negated(self) -> Self {
        Self { shown: -self.shown, low: -self.high, high: -self.low }
    }

    /// The points to try, where a whole number is one texel or level. The first is the one that is shown. `None` if
    /// there are too many.
    fn points(self, filter: Filter) -> Option<SmallVec<[f64; MOST_POINTS]>> {
        let Self { shown, low, high } = match filter {
            Filter::Nearest => self.map(f64::floor),
            Filter::Linear => Self {
                shown: (self.shown / STEP).round() * STEP,
                low: (self.low / STEP).floor() * STEP,
                high: (self.high / STEP).ceil() * STEP,
            },
        };
        let wholes = std::iter::successors(Some(low.floor() + 1.0), |whole| Some(whole + 1.0));
        let mut points: SmallVec<_> = smallvec![shown];
        for point in [low, high].into_iter().chain(wholes.take(MOST_POINTS).take_while(|&whole| whole < high)) {
            if !points.contains(&point) {
                points.push(point);
            }
        }
        (points.len() <= MOST_POINTS).then_some(points)
    }
}

/// Gives the 32 bits of each channel of a texel.
pub(crate) type Read<'a> = &'a mut dyn FnMut(TexelIndex) -> Result<[u64; 4], Stop>;

/// The channels at one point.
#[derive(Clone, Copy)]
enum Sample {
    /// Those of one texel.
    Plain([u64; 4]),
    /// Each with the greatest magnitude that went into it.
    Blend([(f64, f64); 4]),
}

impl Sample {
    fn floats(self) -> [(f64, f64); 4] {
        match self {
            Self::Plain(channels) => channels.map(|bits| Format::Single.widen(bits)).map(|it| (it, it.abs())),
            Self::Blend(channels) => channels,
        }
    }

    /// What `at` gives for the whole numbers around `point`, weighted.
    fn between(point: f64, at: &mut dyn FnMut(i64) -> Result<Self, Stop>) -> Result<Self, Stop> {
        let (index, weight) = (point.floor() as i64, point - point.floor());
        let first = at(index)?;
        if weight == 0.0 {
            return Ok(first);
        }
        let (first, second) = (first.floats(), at(index + 1)?.floats());
        Ok(Self::Blend(std::array::from_fn(|channel| {
            let ((a, a_size), (b, b_size)) = (first[channel], second[channel]);
            ((1.0 - weight) * a + weight * b, a_size.max(b_size))
        })))
    }

    fn val(self, channel: usize) -> Val {
        let (value, size) = match self {
            Self::Plain(channels) => return Val::exact(channels[channel]),
            Self::Blend(channels) => channels[channel],
        };
        let bits = Format::Single.narrow(value, Rounding::NearestEven);
        let interval = Interval::of(Format::Single, bits);
        let interval = if size.is_finite() { interval.widened_by(size * FLOAT_ERROR) } else { interval };
        Val { bits, taint: interval.or_flushed().with_both_zeros().into() }
    }
}

/// The results of a fetch, as points are tried.
struct Results {
    channels: Option<[Val; 4]>,
    format: Option<Format>,
}

impl Results {
    fn add(&mut self, found: [Val; 4]) {
        let Some(channels) = &mut self.channels else {
            self.channels = Some(found);
            return;
        };
        for (val, other) in channels.iter_mut().zip(&found) {
            val.taint = val.or_else(other, 32, self.format, Cause::Rounding);
        }
    }

    fn finish(self, open: Option<Cause>) -> [Val; 4] {
        let leave_open = |val: Val| Val { taint: open.map_or(val.taint, |cause| Taint::open(32, cause)), ..val };
        self.channels.unwrap_or_default().map(leave_open)
    }
}

/// One lane's fetch.
pub(crate) struct Lookup {
    pub image: Image,
    pub sampler: Sampler,
    /// Whether the coordinates are fractions of the size.
    pub is_normalized: bool,
    pub coordinates: [Span; 3],
    /// Its layer and face.
    pub base: TexelIndex,
    /// Of the channels, if they are floats.
    pub format: Option<Format>,
    /// Why the results may be anything.
    pub open: Option<Cause>,
}

impl Lookup {
    /// Takes the coordinates for a direction, and finds the face and the place on it, by the guide's table "Cubemap
    /// Fetch". That has no row for an edge of the cube.
    pub(crate) fn enter_cube(&mut self) {
        let [x, y, z] = self.coordinates;
        let faces = [
            (x, z.negated(), y.negated()),
            (x.negated(), z, y.negated()),
            (y, x, z),
            (y.negated(), x, z.negated()),
            (z, x, y.negated()),
            (z.negated(), x.negated(), y.negated()),
        ];
        let face = (0..faces.len()).max_by(|&a, &b| faces[a].0.shown.total_cmp(&faces[b].0.shown)).unwrap_or(0);
        let (major, s, t) = faces[face];
        if [s, t].iter().any(|minor| minor.low.abs().max(minor.high.abs()) >= major.low) || !major.high.is_finite() {
            self.open = self.open.max(Some(Cause::Unspecified));
        }
        let on_face = |Span { shown, low, high }: Span| {
            let ratios = Span {
                shown: shown / major.shown,
                low: (low / major.low).min(low / major.high),
                high: (high / major.low).max(high / major.high),
            };
            ratios.map(|ratio| if ratio.is_nan() { 0.5 } else { (ratio + 1.0) / 2.0 }).widened(FLOAT_ERROR)
        };
        self.coordinates = [on_face(s), on_face(t), Span::default()];
        self.base.face = face as u32;
        self.is_normalized = true;
        self.sampler.address = [AddressMode::Clamp; 3];
    }

    /// The levels that these derivatives may choose. No guide has the formula, so this is OpenGL's, with a level to
    /// spare on each side.
    pub(crate) fn levels_of(&self, derivatives: &[Span]) -> Span {
        let (along_x, along_y) = derivatives.split_at(derivatives.len() / 2);
        let in_texels = |(span, size): (&Span, u32)| span.shown * if self.is_normalized { size.into() } else { 1.0 };
        let length = |spans: &[Span]| spans.iter().zip(self.image.size).map(in_texels).fold(0.0, libm::hypot);
        let level = Span::exactly(libm::log2(length(along_x).max(length(along_y))));
        if self.image.geometry.is_cube || derivatives.iter().any(|span| span.low != span.high) {
            return Span { low: 0.0, high: f64::INFINITY, ..level };
        }
        level.widened(1.0)
    }

    /// The guide lets only normalised coordinates wrap and mirror.
    fn mode(&self, axis: usize) -> AddressMode {
        match self.sampler.address[axis] {
            AddressMode::Wrap | AddressMode::Mirror if !self.is_normalized => AddressMode::Clamp,
            mode => mode,
        }
    }

    /// Where on an axis of a level the fetch is, in texels. For a linear filter, a texel's centre is a whole number.
    fn position(&mut self, level: u32, axis: usize, filter: Filter) -> Span {
        let size = f64::from(self.image.size_at(level)[axis]);
        let mut position = self.coordinates[axis];
        if self.is_normalized {
            position = position.map(|fraction| fraction * size).rounded();
        }
        let wraps = matches!(self.mode(axis), AddressMode::Wrap | AddressMode::Mirror);
        let (first, last) = if wraps { (-FARTHEST_WRAP, size + FARTHEST_WRAP) } else { (-1.5, size + 1.5) };
        if wraps && (position.low < first || position.high > last) {
            self.open = self.open.max(Some(Cause::Unspecified));
        }
        // The guide mirrors the coordinate, and OpenGL the number of the texel. On the edge between two, they differ.
        let is_mirrored = self.mode(axis) == AddressMode::Mirror && position.low.rem_euclid(2.0 * size) >= size;
        if is_mirrored && filter == Filter::Nearest {
            position.low = position.low.next_down();
        }
        position.map(|at| at.clamp(first, last) - if filter == Filter::Linear { 0.5 } else { 0.0 })
    }

    fn points(&mut self, span: Span, filter: Filter) -> SmallVec<[f64; MOST_POINTS]> {
        span.points(filter).unwrap_or_else(|| {
            self.open = self.open.max(Some(Cause::Rounding));
            Span::exactly(span.shown).points(filter).unwrap_or_default()
        })
    }

    /// The channels of the texel at `indices`, which may lie outside.
    fn texel(&self, level: u32, indices: [i64; 3], read: Read<'_>) -> Result<[u64; 4], Stop> {
        let mut place = [0; 3];
        for (axis, size) in self.image.size_at(level).map(i64::from).into_iter().enumerate() {
            let (turns, rest) = (indices[axis].div_euclid(size), indices[axis].rem_euclid(size));
            place[axis] = match self.mode(axis) {
                _ if turns == 0 => rest,
                AddressMode::Border => return Ok([0; 4]),
                AddressMode::Clamp if turns < 0 => 0,
                AddressMode::Clamp => size - 1,
                AddressMode::Mirror if turns % 2 != 0 => size - 1 - rest,
                AddressMode::Wrap | AddressMode::Mirror => rest,
            } as u32;
        }
        read(TexelIndex { level, place, ..self.base })
    }

    fn sample(&self, level: u32, [x, y, z]: [f64; 3], read: Read<'_>) -> Result<Sample, Stop> {
        Sample::between(z, &mut |k| {
            Sample::between(y, &mut |j| {
                Sample::between(x, &mut |i| self.texel(level, [i, j, k], read).map(Sample::Plain))
            })
        })
    }

    /// The samples at each point that must be tried on one level.
    fn samples(&mut self, level: u32, read: Read<'_>) -> Result<Vec<Sample>, Stop> {
        let filter = self.sampler.filter;
        let [xs, ys, zs] = [0, 1, 2].map(|axis| match axis < self.image.geometry.axes {
            true => {
                let position = self.position(level, axis, filter);
                self.points(position, filter)
            }
            false => smallvec![0.0],
        });
        let mut samples = Vec::new();
        for &z in &zs {
            for &y in &ys {
                for &x in &xs {
                    samples.push(self.sample(level, [x, y, z], read)?);
                }
            }
        }
        Ok(samples)
    }

    /// `tex`
    pub(crate) fn filter(mut self, level: Span, read: Read<'_>) -> Result<[Val; 4], Stop> {
        let last = f64::from(self.image.levels - 1);
        let mut level = level.map(|level| level.max(0.0).min(last));
        let filter = self.sampler.level_filter;
        if filter == Filter::Nearest {
            // Halfway, either level is the nearest.
            level = level.map(|level| level + 0.5).widened(STEP);
        }
        let mut results = Results { channels: None, format: self.format };
        for point in self.points(level, filter) {
            let finer = point.floor();
            let samples = self.samples(finer as u32, read)?;
            let coarser = if point == finer { vec![samples[0]] } else { self.samples(finer as u32 + 1, read)? };
            for pair in samples.iter().flat_map(|&a| coarser.iter().map(move |&b| [a, b])) {
                let sample = Sample::between(point - finer, &mut |index| Ok(pair[index as usize]))?;
                results.add(std::array::from_fn(|channel| sample.val(channel)));
            }
        }
        Ok(results.finish(self.open))
    }

    /// `tld4`: the lower left texel, the lower right, the upper right and the upper left, where y grows downwards.
    pub(crate) fn gather(mut self, channel: usize, read: Read<'_>) -> Result<[Val; 4], Stop> {
        let [xs, ys] = [0, 1].map(|axis| {
            let position = self.position(0, axis, Filter::Linear);
            self.points(position, Filter::Linear)
        });
        let mut results = Results { channels: None, format: self.format };
        for (x, y) in ys.iter().flat_map(|y| xs.iter().map(move |x| (x.floor() as i64, y.floor() as i64))) {
            let mut found: [Val; 4] = Default::default();
            for (val, indices) in found.iter_mut().zip([[x, y + 1, 0], [x + 1, y + 1, 0], [x + 1, y, 0], [x, y, 0]]) {
                val.bits = self.texel(0, indices, read)?[channel];
            }
            results.add(found);
        }
        Ok(results.finish(self.open))
    }
}
