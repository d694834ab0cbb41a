//! Writes a launch file that reads back as the same [`Launch`].

use std::fmt::{self, Display, Formatter, Write};

use crate::launch::LONGEST_LIST;
use crate::{Arg, Buffer, Contents, Element, ElementType, Expect, Launch, VERSION, npy_file};

const LINE_WIDTH: usize = 120;
/// Of a list's lines, less the space that stands before each item.
const INDENT: &str = "   ";

/// A launch file, and the files that it names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Saved {
    pub text: String,
    /// The name and the bytes of each. They go beside the launch file.
    pub files: Vec<(String, Vec<u8>)>,
}

/// Takes the long lists of a launch that is saved.
struct Files<'a> {
    stem: &'a str,
    files: Vec<(String, Vec<u8>)>,
}

impl Files<'_> {
    /// Gives the name as TOML.
    fn add(&mut self, label: &str, ty: ElementType, bytes: &[u8]) -> String {
        let name = format!("{}.{label}.npy", self.stem);
        let spelling = quoted(&name);
        self.files.push((name, npy_file(ty, bytes)));
        spelling
    }
}

/// As one text, which lists every element.
impl Display for Launch {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write(f, None)
    }
}

impl Launch {
    /// For a launch file that is to be `stem` and `.toml`. Where the launch had long lists in files, or random, those go
    /// in files whose names start with `stem`. Any other stays one text.
    pub fn saved_as(&self, stem: &str) -> Saved {
        let buffers = self.buffers().map(|(_, buffer)| &buffer.contents);
        let mut contents = buffers.chain(self.globals.iter().filter_map(|global| global.contents.as_ref()));
        let has_files = !self.files.is_empty() || contents.any(|contents| matches!(contents, Contents::Packed(_)));
        let mut files = Files { stem, files: Vec::new() };
        let mut text = String::new();
        self.write(&mut text, has_files.then_some(&mut files)).expect("a string takes any text");
        Saved { text, files: files.files }
    }

    fn write(&self, f: &mut dyn Write, mut files: Option<&mut Files<'_>>) -> fmt::Result {
        writeln!(f, "version = {VERSION}")?;
        if let Some(kernel) = &self.kernel {
            writeln!(f, "kernel = {}", quoted(kernel))?;
        }
        for (key, sizes, is_omitted) in
            [("grid", self.grid, self.omitted.grid), ("block", self.block, self.omitted.block)]
        {
            if !is_omitted || sizes != [1; 3] {
                dimensions(f, key, sizes)?;
            }
        }
        if let Some(cluster) = self.cluster {
            dimensions(f, "cluster", cluster)?;
        }
        if self.cooperative {
            writeln!(f, "cooperative = true")?;
        }
        if self.shared_bytes > 0 {
            writeln!(f, "shared_bytes = {}", self.shared_bytes)?;
        }
        if !self.flags.is_empty() {
            list(f, "flags", self.flags.iter().map(|flag| quoted(flag)))?;
        }
        if self.traps {
            writeln!(f, "traps = true")?;
        }
        for (position, arg) in self.args.iter().enumerate() {
            f.write_str("\n[[arg]]\n")?;
            match arg {
                Arg::Buffer(it) => buffer(f, it, &format!("arg{position}"), files.as_deref_mut())?,
                Arg::Shared(bytes) => writeln!(f, "shared = {bytes}")?,
                Arg::Value(value) => {
                    writeln!(f, "type = \"{}\"", value.ty)?;
                    match &value.elements[..] {
                        [only] => writeln!(f, "value = {}", element(value.ty, only))?,
                        all => list(f, "value", all.iter().map(|it| element(value.ty, it)))?,
                    }
                }
            }
        }
        for (position, memory) in self.memories.iter().enumerate() {
            writeln!(f, "\n[[memory]]\nname = {}", quoted(&memory.name))?;
            self.images.get(&memory.name).map_or(Ok(()), |image| writeln!(f, "{image}"))?;
            buffer(f, &memory.buffer, &format!("memory{position}"), files.as_deref_mut())?;
        }
        for (name, sampler) in &self.samplers {
            writeln!(f, "\n[[sampler]]\nname = {}", quoted(name))?;
            sampler.settings().iter().try_for_each(|setting| writeln!(f, "{setting}"))?;
        }
        for (position, global) in self.globals.iter().enumerate() {
            writeln!(f, "\n[[global]]\nname = {}", quoted(&global.name))?;
            let label = format!("global{position}");
            data(f, global.ty, global.contents.as_ref(), global.expect.as_ref(), &label, files.as_deref_mut())?;
        }
        Ok(())
    }
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn dimensions(f: &mut dyn Write, key: &str, sizes: [u32; 3]) -> fmt::Result {
    match sizes {
        [x, 1, 1] => writeln!(f, "{key} = {x}"),
        _ => writeln!(f, "{key} = {sizes:?}"),
    }
}

fn buffer(f: &mut dyn Write, buffer: &Buffer, label: &str, files: Option<&mut Files<'_>>) -> fmt::Result {
    data(f, buffer.ty, Some(&buffer.contents), buffer.expect.as_ref(), label, files)
}

/// `label` tells its files from those of other tables.
fn data(
    f: &mut dyn Write,
    ty: ElementType,
    contents: Option<&Contents>,
    expect: Option<&Expect>,
    label: &str,
    mut files: Option<&mut Files<'_>>,
) -> fmt::Result {
    writeln!(f, "type = \"{ty}\"")?;
    match (contents, &mut files) {
        (Some(Contents::Zeros(count)), _) => writeln!(f, "zeros = {count}")?,
        (Some(Contents::Packed(packed)), Some(files)) => {
            writeln!(f, "file = {}", files.add(label, ty, packed.bytes()))?
        }
        (Some(contents), _) => list(f, "buffer", contents.listed().iter().map(|it| element(ty, it)))?,
        (None, _) => {}
    }
    let Some(expect) = expect else { return Ok(()) };
    // A file has no way to say `"?"`.
    match files.filter(|_| expect.elements.len() > LONGEST_LIST && !expect.elements.contains(&None)) {
        Some(files) => {
            let bytes =
                expect.elements.iter().flatten().flat_map(|bits| bits.to_le_bytes().into_iter().take(ty.size()));
            writeln!(f, "expect_file = {}", files.add(&format!("{label}.expect"), ty, &bytes.collect::<Vec<_>>()))?;
        }
        None => {
            let spell = |bits: &Option<u64>| bits.map_or_else(|| quoted("?"), |bits| ty.spell(bits));
            list(f, "expect", expect.elements.iter().map(spell))?;
        }
    }
    expect.tolerance.map_or(Ok(()), |tolerance| writeln!(f, "tolerance = {tolerance:?}"))
}

fn element(ty: ElementType, element: &Element) -> String {
    match element {
        Element::Bits(bits) => ty.spell(*bits),
        Element::Address { memory, offset: 0 } if !memory.contains('+') => quoted(&format!("&{memory}")),
        Element::Address { memory, offset } => quoted(&format!("&{memory}+{offset}")),
    }
}

fn list(f: &mut dyn Write, key: &str, items: impl Iterator<Item = String>) -> fmt::Result {
    let items: Vec<String> = items.collect();
    let one_line = format!("{key} = [{}]", items.join(", "));
    if one_line.len() <= LINE_WIDTH {
        return writeln!(f, "{one_line}");
    }
    write!(f, "{key} = [")?;
    let mut column = LINE_WIDTH;
    for item in &items {
        if column + item.len() + 2 > LINE_WIDTH {
            write!(f, "\n{INDENT}")?;
            column = INDENT.len();
        }
        write!(f, " {item},")?;
        column += item.len() + 2;
    }
    f.write_str("\n]\n")
}
