//! Writes the `.loc` directives of one function, and notes where its scopes and variables are.

use rustc_hash::FxHashMap;
use warpsmith_ir::debug::{MOST_NESTING, Node, Position};
use warpsmith_ir::{Global, Meta};
use warpsmith_ptx::{Body, Loc, Statement};

use super::{Location, Sources, name_label};

/// A function, an inlined call of one, or a block within either.
pub(super) struct Scope {
    pub meta: Meta,
    /// The place of the call that this was inlined at, if it was.
    pub inlined_at: Option<Meta>,
    /// Comes earlier in the list. Only the function itself has none.
    pub parent: Option<usize>,
    /// The marks before its first instruction and after its last.
    pub extent: Option<(u32, u32)>,
    /// Each variable, with its place if it has just one.
    pub variables: Vec<(Meta, Option<Location>)>,
}

/// What one function leaves for the sections.
pub(crate) struct Recorded {
    global: Global,
    /// The function itself first, if it has debug information.
    pub(super) scopes: Vec<Scope>,
    /// The functions that `.loc` names.
    pub(super) inlined: Vec<Meta>,
}

impl Recorded {
    /// The label of mark `number`.
    pub(super) fn label(&self, number: u32) -> String {
        format!("$L__mark{}_{number}", self.global.as_u32())
    }

    /// Whether `.loc` has `inlined_at`, which came with PTX 7.2.
    pub(crate) fn shows_inlining(&self) -> bool {
        !self.inlined.is_empty()
    }
}

/// Is told of a function's instructions in the order of the output.
pub(crate) struct Recorder<'s, 'm> {
    sources: &'s Sources<'m>,
    recorded: Recorded,
    may_show_inlining: bool,
    last: Option<Meta>,
    /// The places of the last `.loc` and of the calls that it was inlined at, outermost first.
    shown: Vec<(Loc, Meta)>,
    /// Where in `shown` each location last stood.
    depths: FxHashMap<Meta, usize>,
    scope_numbers: FxHashMap<(Meta, Option<Meta>), usize>,
    variable_numbers: FxHashMap<(usize, Meta), usize>,
    /// The function of each scope that has been asked for.
    subprograms: FxHashMap<Meta, Meta>,
    current_scope: usize,
    marks: u32,
}

impl<'s, 'm> Recorder<'s, 'm> {
    /// Starts the code of `global`.
    pub(crate) fn begin(sources: &'s Sources<'m>, global: Global, may_show_inlining: bool, out: &mut Body) -> Self {
        let mut recorder = Recorder {
            sources,
            recorded: Recorded { global, scopes: Vec::new(), inlined: Vec::new() },
            may_show_inlining,
            last: None,
            shown: Vec::new(),
            depths: FxHashMap::default(),
            scope_numbers: FxHashMap::default(),
            variable_numbers: FxHashMap::default(),
            subprograms: FxHashMap::default(),
            current_scope: 0,
            marks: 0,
        };
        let module = sources.module;
        if let Some(meta) = module.cx.attachment(module.globals[global].attachments, "dbg") {
            let scope = Node::new(module, meta);
            let line = scope.number("scopeLine").or_else(|| scope.number("line")).unwrap_or(0) as u32;
            recorder.show(meta, Position { line, column: 0, scope, inlined_at: None }, out);
            if sources.has_dwarf() {
                let start = recorder.mark(out);
                recorder.add_scope(meta, None, None);
                recorder.recorded.scopes[0].extent = Some((start, start));
            }
        }
        recorder
    }

    /// Comes before the code of an instruction whose `!dbg` is `location`.
    pub(crate) fn instruction(&mut self, location: Meta, out: &mut Body) {
        if self.last.replace(location) == Some(location) {
            return;
        }
        let Some(position) = Node::new(self.sources.module, location).position() else { return };
        if let Some(scope) = self.scope(position).filter(|&scope| scope != self.current_scope) {
            let mark = self.mark(out);
            self.extend(self.current_scope, mark);
            self.extend(scope, mark);
            self.current_scope = scope;
        }
        self.show(location, position, out);
    }

    /// Notes that at `location`, `expression` of what is in `place` gives `variable`.
    pub(crate) fn variable(&mut self, variable: Meta, expression: Meta, location: Meta, place: Option<Location>) {
        let module = self.sources.module;
        let Some(scope) = Node::new(module, location).position().and_then(|position| {
            self.scope(Position { scope: Node::new(module, variable).node("scope")?, ..position })
        }) else {
            return;
        };
        let variables = &mut self.recorded.scopes[scope].variables;
        let number = *self.variable_numbers.entry((scope, variable)).or_insert(variables.len());
        match variables.get_mut(number) {
            // No one place is right throughout, and a debugger had better show nothing than a stale value.
            Some((_, known)) => *known = None,
            None => variables.push((variable, place.filter(|_| Node::new(module, expression).is_plain_expression()))),
        }
    }

    /// Ends the code.
    pub(crate) fn end(mut self, out: &mut Body) -> Recorded {
        if !self.recorded.scopes.is_empty() {
            let mark = self.mark(out);
            self.extend(self.current_scope, mark);
            self.extend_parents();
            self.add_optimised_out();
        }
        self.recorded
    }

    /// Lists the variables that no code speaks of any more, so that a debugger can say what became of them.
    fn add_optimised_out(&mut self) {
        let function = Node::new(self.sources.module, self.recorded.scopes[0].meta);
        for variable in function.list("retainedNodes").flatten().filter(|node| node.kind() == "DILocalVariable") {
            let position = variable.node("scope").map(|scope| Position { line: 0, column: 0, scope, inlined_at: None });
            let Some(scope) = position.and_then(|position| self.scope(position)) else { continue };
            if !self.variable_numbers.contains_key(&(scope, variable.meta)) {
                self.recorded.scopes[scope].variables.push((variable.meta, None));
            }
        }
    }

    fn mark(&mut self, out: &mut Body) -> u32 {
        let label = out.text(&self.recorded.label(self.marks));
        out.push(Statement::Label(label));
        self.marks += 1;
        self.marks - 1
    }

    /// Makes `scope` reach to `mark`.
    fn extend(&mut self, scope: usize, mark: u32) {
        let extent = &mut self.recorded.scopes[scope].extent;
        *extent = Some(extent.map_or((mark, mark), |(start, end)| (start.min(mark), end.max(mark))));
    }

    /// Makes each scope reach as far as those within it, which come later in the list.
    fn extend_parents(&mut self) {
        for scope in (0..self.recorded.scopes.len()).rev() {
            if let Scope { parent: Some(parent), extent: Some((start, end)), .. } = self.recorded.scopes[scope] {
                self.extend(parent, start);
                self.extend(parent, end);
            }
        }
    }

    fn add_scope(&mut self, meta: Meta, inlined_at: Option<Meta>, parent: Option<usize>) -> usize {
        let number = self.recorded.scopes.len();
        self.recorded.scopes.push(Scope { meta, inlined_at, parent, extent: None, variables: Vec::new() });
        self.scope_numbers.insert((meta, inlined_at), number);
        number
    }

    /// The number of the scope that `position` is in, where scopes are wanted and it lies within the function.
    fn scope(&mut self, position: Position<'m>) -> Option<usize> {
        if !self.sources.is_full() {
            return None;
        }
        let (mut scope, mut inlined_at) = (position.scope, position.inlined_at);
        let mut new = Vec::new();
        for _ in 0..MOST_NESTING {
            let key = (scope.meta, inlined_at.map(|call| call.meta));
            if let Some(&known) = self.scope_numbers.get(&key) {
                return Some(
                    new.into_iter().rfold(known, |parent, (meta, call)| self.add_scope(meta, call, Some(parent))),
                );
            }
            if scope.kind() != "DILexicalBlockFile" {
                new.push(key);
            }
            (scope, inlined_at) = match scope.kind() {
                "DISubprogram" => inlined_at?.position().map(|call| (call.scope, call.inlined_at))?,
                _ => (scope.node("scope")?, inlined_at),
            };
        }
        None
    }

    /// How many of the shown places are still calls around `position`, and its other places, outermost first.
    fn new_places(&self, location: Meta, position: Position<'m>) -> (usize, Vec<(Loc, Meta, Node<'m>)>) {
        let depth = if self.may_show_inlining { MOST_NESTING } else { 1 };
        let caller = |(_, inner): &(Meta, Position<'m>)| Some((inner.inlined_at?.meta, inner.inlined_at?.position()?));
        let mut kept = 0;
        let mut places = Vec::new();
        for (meta, Position { line, column, scope, .. }) in
            std::iter::successors(Some((location, position)), caller).take(depth)
        {
            let is_shown = |&&depth: &&usize| self.shown.get(depth).is_some_and(|&(_, shown)| shown == meta);
            if let Some(depth) = self.depths.get(&meta).filter(is_shown).filter(|_| !places.is_empty()) {
                kept = depth + 1;
                break;
            }
            let Some(file) = self.sources.file_of(scope) else { break };
            places.push((Loc { file, line, column }, meta, scope));
        }
        places.reverse();
        (kept, places)
    }

    /// Writes `.loc`. ptxas looks `inlined_at` up among the places that it has seen, so the calls come first.
    fn show(&mut self, location: Meta, position: Position<'m>, out: &mut Body) {
        let (kept, places) = self.new_places(location, position);
        let Some(&(innermost, ..)) = places.last() else { return };
        let same = places.iter().zip(&self.shown[kept..]).take_while(|(new, old)| new.0 == old.0).count();
        if same == places.len() && kept + same == self.shown.len() {
            return;
        }
        let same = same.min(places.len() - 1);
        self.shown.truncate(kept);
        self.quote(innermost, out);
        for (index, (loc, meta, scope)) in places.into_iter().enumerate() {
            if index >= same {
                self.write_loc(loc, scope, out);
            }
            self.depths.insert(meta, self.shown.len());
            self.shown.push((loc, meta));
        }
    }

    /// `loc`, as inlined at the last place that is shown.
    fn write_loc(&mut self, loc: Loc, scope: Node<'m>, out: &mut Body) {
        let call = self.shown.last().map(|&(call, _)| call);
        let statement = match call.and_then(|call| Some((call, self.subprogram(scope)?))) {
            Some((inlined_at, function)) => {
                self.recorded.inlined.push(function);
                Statement::InlinedLoc { loc, function_name: out.text(&name_label(function)), inlined_at }
            }
            None => Statement::Loc(loc),
        };
        out.push(statement);
    }

    /// The function that `scope` is, or is in.
    fn subprogram(&mut self, scope: Node<'m>) -> Option<Meta> {
        let function = scope.scopes().find_map(|outer| match outer.kind() {
            "DISubprogram" => Some(outer.meta),
            _ => self.subprograms.get(&outer.meta).copied(),
        })?;
        self.subprograms.insert(scope.meta, function);
        Some(function)
    }

    fn quote(&self, loc: Loc, out: &mut Body) {
        let file = loc.file as usize - 1;
        let line = (loc.line as usize).checked_sub(1).and_then(|line| self.sources.texts.get(file)?.get(line));
        if let Some(line) = line {
            // ptxas takes only ASCII, even in a comment.
            let printable = |c: char| if c == '\t' || (' '..='~').contains(&c) { c } else { '?' };
            let comment: String =
                format!("{}:{} {line}", self.sources.paths[file], loc.line).chars().map(printable).collect();
            let comment = out.text(&comment);
            out.push(Statement::Comment(comment));
        }
    }
}
