//! What `!nvvm.annotations` says of functions and variables, or the attributes that have since taken its place.

use rustc_hash::FxHashMap;
use warpsmith_ir::{Align, Global, InstData, Meta, MetaData, Module};
use warpsmith_ptx::{Directive, Expr, Initializer, Needs, Type as PtxType, Version};

use crate::Target;
use crate::error::{Error, Result};

/// The opaque things that a variable or a kernel's parameter can stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Handle {
    Texture,
    Surface,
    Sampler,
}

impl Handle {
    pub(crate) fn ptx_type(self) -> PtxType {
        match self {
            Handle::Texture => PtxType::TexRef,
            Handle::Surface => PtxType::SurfRef,
            Handle::Sampler => PtxType::SamplerRef,
        }
    }

    /// The settings of a sampler, from the bits that OpenCL C gives it.
    pub(crate) fn initializer(self, bits: u128) -> Option<Initializer> {
        let addressing = ["wrap", "clamp_to_border", "clamp_to_edge", "wrap", "mirror"].get(bits as usize & 7)?;
        let filter = if bits >> 4 & 3 == 1 { "linear" } else { "nearest" };
        let mut fields: Vec<_> = (0..3).map(|axis| (format!("addr_mode_{axis}"), Expr::symbol(*addressing))).collect();
        fields.push(("filter_mode".to_owned(), Expr::symbol(filter)));
        fields.extend((bits & 8 == 0).then(|| ("force_unnormalized_coords".to_owned(), Expr::Int(1))));
        (self == Handle::Sampler).then_some(Initializer::Fields(fields))
    }
}

/// The annotations of one module, by the global that they speak of.
#[derive(Debug, Default)]
pub(crate) struct Annotations(FxHashMap<Global, Vec<(String, u64)>>);

/// The number in `node`, or the numbers of its list.
fn numbers(module: &Module, node: Meta) -> impl Iterator<Item = u64> {
    let items = module.metadata[node].items().iter().flatten().copied();
    std::iter::once(node).chain(items).filter_map(|item| match module.metadata[item] {
        MetaData::Const(number) => module.cx.as_uint(number)?.try_into().ok(),
        _ => None,
    })
}

/// Finds the alignment of `position` among numbers that hold a position in their high half and an alignment in the low.
fn packed_align(mut packed: impl Iterator<Item = u64>, position: usize) -> Option<Align> {
    Align::new(packed.find(|number| number >> 16 == position as u64)? & 0xffff)
}

/// The alignment that `!callalign` gives the result of a call (position 0) or an argument (from 1).
pub(crate) fn call_align(module: &Module, call: &InstData, position: usize) -> Option<Align> {
    packed_align(numbers(module, module.cx.attachment(call.attachments, "callalign")?), position)
}

impl Annotations {
    pub(crate) fn new(module: &Module) -> Self {
        let mut annotations = Annotations::default();
        for (global, key, value) in module.annotations().filter(|&(_, key, _)| key != "kernel") {
            annotations.0.entry(global).or_default().extend(numbers(module, value).map(|n| (key.to_owned(), n)));
        }
        annotations
    }

    fn values(&self, global: Global, key: &str) -> impl Iterator<Item = u64> {
        self.0.get(&global).into_iter().flatten().filter(move |(other, _)| other == key).map(|&(_, value)| value)
    }

    fn says(&self, global: Global, key: &str, value: u64) -> bool {
        self.values(global, key).any(|other| other == value)
    }

    /// The alignment of a function's result (position 0) or parameter (from 1).
    pub(crate) fn align(&self, function: Global, position: usize) -> Option<Align> {
        packed_align(self.values(function, "align"), position)
    }

    /// Whether parameter `index`, from 0, is one object that all threads of the grid read in place.
    pub(crate) fn is_grid_constant(&self, module: &Module, kernel: Global, index: usize) -> bool {
        let attributes =
            module.globals[kernel].signature().map(|signature| module.cx.signature(signature).param(index));
        self.says(kernel, "grid_constant", index as u64 + 1)
            || attributes.is_some_and(|attributes| module.cx.has_attribute(attributes, "nvvm.grid_constant"))
    }

    /// Whether the host and the device share a variable.
    pub(crate) fn is_managed(&self, variable: Global) -> bool {
        self.says(variable, "managed", 1)
    }

    /// What a variable stands for, if it is opaque.
    pub(crate) fn variable_handle(&self, variable: Global) -> Option<Handle> {
        let kinds = [("texture", Handle::Texture), ("surface", Handle::Surface), ("sampler", Handle::Sampler)];
        kinds.into_iter().find(|(key, _)| self.says(variable, key, 1)).map(|(_, handle)| handle)
    }

    /// What parameter `index`, from 0, stands for, if it is opaque.
    pub(crate) fn parameter_handle(&self, kernel: Global, index: usize) -> Option<Handle> {
        use Handle::*;
        let kinds = [("wroimage", Surface), ("rdwrimage", Surface), ("rdoimage", Texture), ("sampler", Sampler)];
        kinds.into_iter().find(|(key, _)| self.says(kernel, key, index as u64)).map(|(_, handle)| handle)
    }

    /// A bound of a kernel, from the attribute `nvvm.NAME` or else from one annotation for each of `keys`.
    /// An axis that is left out before one that is given is 1.
    fn bound(&self, module: &Module, kernel: Global, name: &str, keys: &[&str]) -> Result<Vec<u64>> {
        let attributes = module.globals[kernel].signature().map(|signature| module.cx.signature(signature).function);
        if let Some(text) = attributes.and_then(|attributes| module.cx.attribute_text(attributes, name)) {
            let parsed: Option<Vec<u64>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
            return parsed.filter(|numbers| numbers.len() <= keys.len()).ok_or_else(|| {
                let wanted = if keys.len() == 1 { "a number" } else { "one to three numbers" };
                Error::invalid(module.globals[kernel].place, format!("\"{name}\" takes {wanted}, not \"{text}\""))
            });
        }
        let axes: Vec<Option<u64>> = keys.iter().map(|key| self.values(kernel, key).last()).collect();
        let given = axes.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        Ok(axes[..given].iter().map(|axis| axis.unwrap_or(1)).collect())
    }

    /// The directives that tell the driver and ptxas how `kernel` is launched.
    pub(crate) fn launch_bounds(
        &self,
        module: &Module,
        kernel: Global,
        target: &Target,
        version: &mut Version,
    ) -> Result<Vec<Directive>> {
        let bound = |name, keys: &[&str]| self.bound(module, kernel, name, keys);
        let required = bound("nvvm.reqntid", &["reqntidx", "reqntidy", "reqntidz"])?;
        let most = bound("nvvm.maxntid", &["maxntidx", "maxntidy", "maxntidz"])?;
        let mut bounds = vec![
            // ptxas refuses the two together, and the exact one says more.
            if required.is_empty() { ("maxntid", most, 13) } else { ("reqntid", required, 21) },
            ("minnctapersm", bound("nvvm.minctasm", &["minctasm"])?, 20),
            ("maxnreg", bound("nvvm.maxnreg", &["maxnreg"])?, 13),
        ];
        let mut switches = Vec::new();
        // As in llc, an older target ignores what is said of clusters, so that one module serves all.
        if target.cpu.sm >= 90 {
            let shape = bound("nvvm.cluster_dim", &["cluster_dim_x", "cluster_dim_y", "cluster_dim_z"])?;
            let mut rank = bound("nvvm.maxclusterrank", &["maxclusterrank"])?;
            rank.extend(self.values(kernel, "cluster_max_blocks").last().filter(|_| rank.is_empty()));
            let attributes = module.globals[kernel].signature().map(|each| module.cx.signature(each).function);
            if attributes.is_some_and(|attributes| module.cx.has_attribute(attributes, "nvvm.blocksareclusters")) {
                switches.push(("blocksareclusters", 90));
            } else if !shape.is_empty() {
                switches.push(("explicitcluster", 78));
            }
            // A shape of zero asks for clusters, and leaves their size to the launch.
            let has_shape = shape.first().is_some_and(|&x| x != 0);
            bounds.push(if has_shape { ("reqnctapercluster", shape, 78) } else { ("maxclusterrank", rank, 78) });
        }
        bounds.retain(|(_, numbers, _)| !numbers.is_empty() && !numbers.contains(&0));
        let switches = switches.into_iter().map(|(name, least)| (name, Vec::new(), least));
        let directives = bounds.into_iter().chain(switches).map(|(name, numbers, least)| {
            let place = module.globals[kernel].place;
            target.require(version, Needs::new(10, least), place, format_args!("`.{name}`"))?;
            Ok(Directive::new(name, numbers))
        });
        directives.collect()
    }
}
