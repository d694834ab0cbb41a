//! Reads a launch file. Every key is known and every number fits its type, or the error says where it is not so.

mod bulk;
mod image;
mod tensor_map;
mod value;

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use self::bulk::Bulk;
use self::value::{array, boolean, count, dimensions, float, integer, number, string};
use crate::{Arg, Buffer, Contents, Element, ElementType, Expect, Global, Launch, Memory, Omitted, RunOptions, Value};

/// The version of the format that this crate reads and writes.
pub const VERSION: u32 = 1;

const TOP_KEYS: &[&str] = &[
    "version",
    "kernel",
    "grid",
    "block",
    "cluster",
    "cooperative",
    "shared_bytes",
    "flags",
    "traps",
    "arg",
    "memory",
    "sampler",
    "global",
];
const ARG_KEYS: &[&str] = &[
    "type",
    "value",
    "buffer",
    "zeros",
    "file",
    "random",
    "range",
    "shared",
    "tensor_map",
    "expect",
    "expect_file",
    "tolerance",
];
const NAMED_KEYS: &[&str] =
    &["name", "type", "buffer", "zeros", "file", "random", "range", "expect", "expect_file", "tolerance"];

/// A longer word is not measured against the known ones.
const LONGEST_MISSPELLING: usize = 64;

/// Shown as `line:column: message`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
#[non_exhaustive]
pub struct ParseError {
    pub message: String,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// The bytes of the text that are at fault.
    pub span: Range<usize>,
}

type Item<'a> = Spanned<DeValue<'a>>;
type Read<T> = Result<T, Spanned<String>>;

fn refuse<T>(span: Range<usize>, message: impl Into<String>) -> Read<T> {
    Err(Spanned::new(span, message.into()))
}

impl Launch {
    /// Reads the text of a launch that names no other file.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        Self::parse_with(text, Bulk::new(None, &RunOptions::default()))
    }

    /// Reads `text`, which is that of the file at `path`, and the files that it names. The seed of `options` picks its
    /// random elements, and those and the files are held to the limit on memory.
    pub fn parse_file(text: &str, path: &Path, options: &RunOptions) -> Result<Self, ParseError> {
        Self::parse_with(text, Bulk::new(path.parent(), options))
    }

    fn parse_with(text: &str, bulk: Bulk<'_>) -> Result<Self, ParseError> {
        let document = DeTable::parse(text).or_else(|error| refuse(error.span().unwrap_or(0..0), error.message()));
        document.and_then(|document| launch(document.get_ref(), &bulk)).map_err(|error| {
            let before = &text[..text.floor_char_boundary(error.span().start)];
            let last_line = before.rsplit('\n').next().unwrap_or_default().trim_start_matches('\u{feff}');
            let (line, column) = (before.matches('\n').count() + 1, last_line.chars().count() + 1);
            ParseError { line, column, span: error.span(), message: error.into_inner() }
        })
    }
}

fn launch(document: &DeTable<'_>, bulk: &Bulk<'_>) -> Read<Launch> {
    // A newer file may have keys that this version lacks, so the version is judged first.
    if let Some(version) = document.get("version")
        && integer(version)? != VERSION.into()
    {
        return refuse(version.span(), format!("this program reads launch files of version {VERSION} only"));
    }
    let top = Table::new(document, 0..0, TOP_KEYS)?;
    let memories = top.tables("memory", &[NAMED_KEYS, &["texture", "surface"]].concat())?;
    let samplers = top.tables("sampler", image::SAMPLER_KEYS)?;
    let globals = top.tables("global", NAMED_KEYS)?;
    let names = distinct_names(memories.iter().chain(&samplers).chain(&globals))?;
    let memory_names = &names[..memories.len()];
    let known = names[..memories.len() + samplers.len()].iter().copied().collect();
    let reader = Reader { tables: &memories, memories: memory_names, known, bulk };
    let flags = top.get("flags").map_or(Ok(&[][..]), array)?;
    let args = top.tables("arg", ARG_KEYS)?;
    let is_omitted = |key| args.is_empty() && top.get(key).is_none();
    let launch = Launch {
        omitted: Omitted { grid: is_omitted("grid"), block: is_omitted("block") },
        kernel: top.get("kernel").map(string).transpose()?.map(str::to_owned),
        grid: top.get("grid").map_or(Ok([1; 3]), dimensions)?,
        block: top.get("block").map_or(Ok([1; 3]), dimensions)?,
        cluster: top.get("cluster").map(dimensions).transpose()?,
        cooperative: top.get("cooperative").map_or(Ok(false), boolean)?,
        shared_bytes: top.get("shared_bytes").map_or(Ok(0), count)?,
        flags: flags.iter().map(|flag| string(flag).map(str::to_owned)).collect::<Read<_>>()?,
        traps: top.get("traps").map_or(Ok(false), boolean)?,
        args: args.iter().map(|table| reader.arg(table)).collect::<Read<_>>()?,
        memories: memories.iter().map(|table| reader.memory(table)).collect::<Read<_>>()?,
        globals: globals.iter().map(|table| reader.global(table)).collect::<Read<_>>()?,
        files: bulk.files.take(),
        images: BTreeMap::new(),
        samplers: image::samplers(&samplers)?,
    };
    Ok(Launch { images: image::images(&memories, &launch.memories)?, ..launch })
}

fn distinct_names<'a>(tables: impl Iterator<Item = &'a Table<'a>>) -> Read<Vec<&'a str>> {
    let (mut names, mut seen) = (Vec::new(), HashSet::new());
    for table in tables {
        let item = table.require("name")?;
        let name = string(item)?;
        if name.bytes().all(|byte| byte.is_ascii_digit()) {
            return refuse(item.span(), "a name must not be empty or a number, since numbers name the arguments");
        }
        if !seen.insert(name) {
            return refuse(item.span(), format!("the name `{name}` is used twice"));
        }
        names.push(name);
    }
    Ok(names)
}

/// A table whose keys are all known.
struct Table<'a> {
    entries: &'a DeTable<'a>,
    span: Range<usize>,
}

impl<'a> Table<'a> {
    fn new(entries: &'a DeTable<'a>, span: Range<usize>, known: &[&str]) -> Read<Self> {
        let unknown = entries.keys().filter(|key| !known.contains(&key.get_ref().as_ref()));
        let Some(key) = unknown.min_by_key(|key| key.span().start) else { return Ok(Self { entries, span }) };
        let name = key.get_ref().as_ref();
        if TOP_KEYS.contains(&name) {
            return refuse(key.span(), format!("`{name}` must stand above the first table"));
        }
        refuse(key.span(), format!("unknown key `{name}`; {}", suggestion(name, known)))
    }

    fn get(&self, key: &str) -> Option<&'a Item<'a>> {
        self.entries.get(key)
    }

    fn require(&self, key: &str) -> Read<&'a Item<'a>> {
        self.get(key).map_or_else(|| refuse(self.span.clone(), format!("this table needs a `{key}`")), Ok)
    }

    fn tables(&self, key: &str, known: &[&str]) -> Read<Vec<Table<'a>>> {
        let Some(item) = self.get(key) else { return Ok(Vec::new()) };
        let wrong =
            |item: &Item<'_>| Spanned::new(item.span(), format!("each `{key}` must be a table under `[[{key}]]`"));
        let table =
            |item: &'a Item<'a>| Table::new(item.get_ref().as_table().ok_or_else(|| wrong(item))?, item.span(), known);
        item.get_ref().as_array().ok_or_else(|| wrong(item))?.iter().map(table).collect()
    }

    fn element_type(&self) -> Read<ElementType> {
        let item = self.require("type")?;
        let name = string(item)?;
        if let Some(ty) = ElementType::ALL.into_iter().find(|ty| ty.name() == name) {
            return Ok(ty);
        }
        let types = ElementType::ALL.map(ElementType::name).join(", ");
        refuse(item.span(), format!("unknown type `{name}`; the types are {types}"))
    }

    /// The one key of `choices` that is present, if any is.
    fn one_of(&self, choices: &[&'static str]) -> Read<Option<(&'static str, &'a Item<'a>)>> {
        let mut present = choices.iter().filter_map(|&key| Some((key, self.get(key)?)));
        match (present.next(), present.next()) {
            (Some((first, _)), Some((second, item))) => {
                refuse(item.span(), format!("give `{first}` or `{second}`, not both"))
            }
            (only, _) => Ok(only),
        }
    }

    /// Any key that says what a buffer must hold afterwards.
    fn expectation(&self) -> Option<&'a Item<'a>> {
        ["expect", "expect_file", "tolerance"].into_iter().find_map(|key| self.get(key))
    }

    fn check_range(&self) -> Read<()> {
        let stray = self.get("range").filter(|_| self.get("random").is_none());
        stray.map_or(Ok(()), |item| refuse(item.span(), "`range` goes with `random`"))
    }

    fn expect(&self, ty: ElementType, bulk: &Bulk<'_>) -> Read<Option<Expect>> {
        let tolerance = self.get("tolerance");
        let Some((key, item)) = self.one_of(&["expect", "expect_file"])? else {
            return tolerance.map_or(Ok(None), |item| refuse(item.span(), "`tolerance` needs an `expect`"));
        };
        let element = |item: &Item<'_>| match item.get_ref().as_str() {
            Some("?") => Ok(None),
            _ => number(ty, item).map(Some),
        };
        let tolerance = tolerance.map(|item| match float(item)? {
            _ if !ty.is_float() => refuse(item.span(), format!("`tolerance` is for floats, and the type is {ty}")),
            tolerance if tolerance >= 0.0 => Ok(tolerance),
            _ => refuse(item.span(), "`tolerance` must be 0 or more"),
        });
        let elements = match key {
            "expect" => array(item)?.iter().map(element).collect::<Read<_>>()?,
            _ => bulk.expect_file(ty, item)?,
        };
        Ok(Some(Expect { elements, tolerance: tolerance.transpose()? }))
    }
}

fn suggestion(name: &str, known: &[&str]) -> String {
    let distance = |candidate: &str| strsim::damerau_levenshtein(&name.to_lowercase(), candidate);
    let short = name.len() <= LONGEST_MISSPELLING;
    let near = known
        .iter()
        .filter(|it| short && (distance(it) <= it.len() / 3 + 1 || name.starts_with(**it) || it.starts_with(name)));
    match near.min_by_key(|it| distance(it)) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None if known.is_empty() => "there is none".into(),
        None => format!("the choices are {}", known.join(", ")),
    }
}

/// Reads the tables that may hold the addresses of `memories`.
struct Reader<'a> {
    memories: &'a [&'a str],
    /// Theirs, in the same order.
    tables: &'a [Table<'a>],
    /// The same and the samplers, to look a name up in.
    known: HashSet<&'a str>,
    bulk: &'a Bulk<'a>,
}

impl Reader<'_> {
    fn arg(&self, table: &Table<'_>) -> Read<Arg> {
        table.check_range()?;
        match table.one_of(&["value", "buffer", "zeros", "file", "random", "shared", "tensor_map"])? {
            None => refuse(
                table.span.clone(),
                "an argument needs one of `value`, `buffer`, `zeros`, `file`, `random` and `shared`",
            ),
            Some(("shared", item)) => match table.expectation() {
                Some(item) => refuse(item.span(), "shared memory ends with its block, so it has no result to expect"),
                None => count(item).map(Arg::Shared),
            },
            Some((key @ ("value" | "tensor_map"), item)) => {
                if let Some(item) = table.expectation() {
                    return refuse(item.span(), "an argument passed by value has no result to expect");
                }
                if key == "tensor_map" {
                    return self.tensor_map(item).map(Arg::Value);
                }
                let ty = table.element_type()?;
                let items = array(item).unwrap_or(std::slice::from_ref(item));
                Ok(Arg::Value(Value { ty, elements: self.elements(ty, items)? }))
            }
            Some(_) => self.buffer(table).map(Arg::Buffer),
        }
    }

    fn memory(&self, table: &Table<'_>) -> Read<Memory> {
        Ok(Memory { name: string(table.require("name")?)?.to_owned(), buffer: self.buffer(table)? })
    }

    fn global(&self, table: &Table<'_>) -> Read<Global> {
        let (name, ty) = (string(table.require("name")?)?.to_owned(), self.bulk.element_type(table)?);
        Ok(Global { name, ty, contents: self.contents(ty, table)?, expect: table.expect(ty, self.bulk)? })
    }

    fn buffer(&self, table: &Table<'_>) -> Read<Buffer> {
        let ty = self.bulk.element_type(table)?;
        let Some(contents) = self.contents(ty, table)? else {
            return refuse(table.span.clone(), "this table needs one of `buffer`, `zeros`, `file` and `random`");
        };
        let expect = table.expect(ty, self.bulk)?;
        match expect.as_ref().map(|expect| expect.elements.len() as u64) {
            Some(expected) if expected != contents.count() => refuse(
                table.expectation().map_or(table.span.clone(), Item::span),
                format!("`expect` has {expected} elements, and the buffer has {}", contents.count()),
            ),
            _ => Ok(Buffer { ty, contents, expect }),
        }
    }

    fn contents(&self, ty: ElementType, table: &Table<'_>) -> Read<Option<Contents>> {
        table.check_range()?;
        Ok(match table.one_of(&["buffer", "zeros", "file", "random"])? {
            Some(("file", item)) => Some(self.bulk.file(ty, item)?),
            Some(("random", item)) => Some(self.bulk.random(ty, item, table.get("range"))?),
            Some(("buffer", item)) => Some(Contents::Elements(self.elements(ty, array(item)?)?)),
            Some((_, item)) => Some(Contents::Zeros(count::<i64>(item)? as u64)),
            None => None,
        })
    }

    fn elements(&self, ty: ElementType, items: &[Item<'_>]) -> Read<Vec<Element>> {
        let element = |item: &Item<'_>| match item.get_ref().as_str().and_then(|text| text.strip_prefix('&')) {
            Some(_) if ty.is_float() || ty.size() < 4 => {
                refuse(item.span(), format!("an address needs type u64, or u32 on a 32-bit target, not {ty}"))
            }
            Some(address) => self.address(address, item.span()),
            None => number(ty, item).map(Element::Bits),
        };
        items.iter().map(element).collect()
    }

    fn address(&self, text: &str, span: Range<usize>) -> Read<Element> {
        let (name, offset) = text.rsplit_once('+').unwrap_or((text, "0"));
        let Ok(offset) = offset.trim().parse() else {
            return refuse(span, "an address is \"&name\" or \"&name+BYTES\", with BYTES in decimal");
        };
        match [name, name.trim()].into_iter().find(|name| self.known.contains(name)) {
            Some(name) => Ok(Element::Address { memory: name.into(), offset }),
            None => refuse(span, format!("no `[[memory]]` is named `{name}`; {}", suggestion(name, self.memories))),
        }
    }
}
