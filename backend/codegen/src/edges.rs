//! The control-flow graph of a body and its dominator tree, which are kept for as long as no pass changes an edge.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use warpsmith_ir::{Body, Cfg, Dominators};

/// A [`Cfg`], and its dominator tree once that has been asked for.
pub(crate) struct Graph {
    cfg: Cfg,
    dominators: OnceLock<Dominators>,
}

impl Graph {
    /// The dominator tree. `body` is the one whose edges these are.
    pub(crate) fn dominators(&self, body: &Body) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(body, &self.cfg))
    }
}

impl Deref for Graph {
    type Target = Cfg;

    fn deref(&self) -> &Cfg {
        &self.cfg
    }
}

/// The graph of one body, as it was last seen.
#[derive(Clone, Default)]
pub(crate) struct Edges(Option<Arc<Graph>>);

impl Edges {
    /// The graph of `body` as it is now.
    pub(crate) fn of(&mut self, body: &Body) -> Arc<Graph> {
        self.0.take_if(|graph| !graph.is_current(body));
        self.0.get_or_insert_with(|| Graph { cfg: Cfg::new(body), dominators: OnceLock::new() }.into()).clone()
    }
}
