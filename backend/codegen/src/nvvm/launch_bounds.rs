//! The directives that tell the driver and ptxas how a kernel is launched.

use warpsmith_ir::{Attributes, Global, Module};
use warpsmith_ptx::{Directive, Needs, Version};

use super::Annotations;
use crate::Target;
use crate::error::{Error, Result};

/// The first target with clusters. As in llc, an older one ignores what is said of them, so that one module serves all.
const CLUSTERS_SINCE: u16 = 90;

/// A directive, and ten times the first version of PTX that has it.
type Kind = (&'static str, u8);

const MAX_THREADS: Kind = ("maxntid", 13);
const REQUIRED_THREADS: Kind = ("reqntid", 21);
const MIN_BLOCKS: Kind = ("minnctapersm", 20);
const MAX_REGISTERS: Kind = ("maxnreg", 13);
const CLUSTER_SHAPE: Kind = ("reqnctapercluster", 78);
const MAX_CLUSTER_RANK: Kind = ("maxclusterrank", 78);
const EXPLICIT_CLUSTER: Kind = ("explicitcluster", 78);
const BLOCKS_ARE_CLUSTERS: Kind = ("blocksareclusters", 90);

/// The directives of one kernel, as they are gathered.
struct Bounds<'a> {
    annotations: &'a Annotations,
    module: &'a Module,
    kernel: Global,
    attributes: Attributes,
    found: Vec<(Kind, Vec<u64>)>,
}

impl Annotations {
    /// The directives of `kernel`. `version` rises to what they need.
    pub(crate) fn launch_bounds(
        &self,
        module: &Module,
        kernel: Global,
        target: &Target,
        version: &mut Version,
    ) -> Result<Vec<Directive>> {
        let data = &module.globals[kernel];
        let attributes = data.signature().map_or(Attributes::EMPTY, |it| module.cx.signature(it).function);
        let mut bounds = Bounds { annotations: self, module, kernel, attributes, found: Vec::new() };
        bounds.of_blocks()?;
        if target.cpu.sm >= CLUSTERS_SINCE {
            bounds.of_clusters()?;
        }
        let directives = bounds.found.into_iter().map(|((name, least), numbers)| {
            target.require(version, Needs::new(10, least), data.place, format_args!("`.{name}`"))?;
            Ok(Directive::new(name, numbers))
        });
        directives.collect()
    }
}

impl Bounds<'_> {
    fn of_blocks(&mut self) -> Result {
        let required = self.read("nvvm.reqntid", &["reqntidx", "reqntidy", "reqntidz"])?;
        let most = self.read("nvvm.maxntid", &["maxntidx", "maxntidy", "maxntidz"])?;
        // ptxas refuses the two together, and the exact one says more.
        if required.is_empty() {
            self.add(MAX_THREADS, most)
        } else {
            self.add(REQUIRED_THREADS, required)
        }
        self.add(MIN_BLOCKS, self.read("nvvm.minctasm", &["minctasm"])?);
        self.add(MAX_REGISTERS, self.read("nvvm.maxnreg", &["maxnreg"])?);
        Ok(())
    }

    fn of_clusters(&mut self) -> Result {
        let shape = self.read("nvvm.cluster_dim", &["cluster_dim_x", "cluster_dim_y", "cluster_dim_z"])?;
        let mut rank = self.read("nvvm.maxclusterrank", &["maxclusterrank"])?;
        if rank.is_empty() {
            rank.extend(self.annotations.values(self.kernel, "cluster_max_blocks").last());
        }
        let switch = if self.module.cx.has_attribute(self.attributes, "nvvm.blocksareclusters") {
            Some(BLOCKS_ARE_CLUSTERS)
        } else {
            (!shape.is_empty()).then_some(EXPLICIT_CLUSTER)
        };
        // A shape of zero asks for clusters, and leaves their size to the launch.
        let has_shape = shape.first().is_some_and(|&x| x != 0);
        if has_shape {
            self.add(CLUSTER_SHAPE, shape)
        } else {
            self.add(MAX_CLUSTER_RANK, rank)
        }
        self.found.extend(switch.map(|kind| (kind, Vec::new())));
        Ok(())
    }

    /// A bound that is missing, or has a zero, says nothing.
    fn add(&mut self, kind: Kind, numbers: Vec<u64>) {
        if !numbers.is_empty() && !numbers.contains(&0) {
            self.found.push((kind, numbers));
        }
    }

    /// The numbers of the attribute `name`, or else of one annotation for each of `keys`.
    /// An axis that is left out before one that is given is 1.
    fn read(&self, name: &str, keys: &[&str]) -> Result<Vec<u64>> {
        if let Some(text) = self.module.cx.attribute_text(self.attributes, name) {
            let parsed: Option<Vec<u64>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
            return parsed.filter(|numbers| numbers.len() <= keys.len()).ok_or_else(|| {
                let wanted = if keys.len() == 1 { "a number" } else { "one to three numbers" };
                let place = self.module.globals[self.kernel].place;
                Error::invalid(place, format!("\"{name}\" takes {wanted}, not \"{text}\""))
            });
        }
        let axes: Vec<Option<u64>> = keys.iter().map(|key| self.annotations.values(self.kernel, key).last()).collect();
        let given = axes.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        Ok(axes[..given].iter().map(|axis| axis.unwrap_or(1)).collect())
    }
}
