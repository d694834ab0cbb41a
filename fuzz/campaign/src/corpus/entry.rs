//! One case of a corpus, and its `entry.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use warpsmith_diff::{Compiler, Family, Verdict};
use warpsmith_launch::Launch;
use warpsmith_process::quote_all;
use warpsmith_smith::Traits;
use warpsmith_targets::Flag;

use super::lit::Audience;
use super::read_launch;
use crate::store::{self, Versioned};
use crate::{Error, Finding, finding};

pub(super) const ENTRY: &str = "entry.toml";

/// A case and what is expected of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Entry {
    version: u32,
    /// Its path within the corpus.
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub folder: PathBuf,
    /// For a test for lit, of which many are not meant to be run or even read: whom its flags are for.
    #[serde(skip)]
    pub(super) lit: Option<Audience>,
    pub(crate) summary: String,
    /// Where it comes from: a link to a report, or words.
    pub(crate) origin: String,
    /// What is public of the bug, in Markdown.
    pub(crate) report: Option<String>,
    /// The IR, the CUDA source or the PTX, whose launch file has the same stem.
    #[serde(default = "default_program")]
    pub program: PathBuf,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) link: Vec<PathBuf>,
    /// llc's flags, after those of the launch file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) flags: Vec<String>,
    /// Of the finding that it was made from.
    pub(crate) signature: Option<String>,
    /// Of that finding too: the one way in which the output differed from a right compiler's.
    pub(crate) change: Option<String>,
    /// What a campaign with this corpus as its baseline avoids.
    #[serde(default, skip_serializing_if = "Traits::is_empty")]
    pub(crate) avoid: Traits,
    /// Compilers on which the case says nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) skip: Vec<String>,
    /// By compiler: `own`, `llc-22`, `opt-22`, `nvvm`, `nvvm-13`, `nvcc`, `ptxas-12.9`, a command, or `default`.
    #[serde(default)]
    pub verdicts: BTreeMap<String, Verdict>,
}

fn default_program() -> PathBuf {
    finding::IR.into()
}

/// The name under which the verdicts of `compiler` are kept. A path to llc or ptxas would hold on one machine only.
pub(super) fn key(compiler: &Compiler) -> String {
    match (compiler.family(), compiler.release()) {
        (Family::Llc, Some(release)) => format!("llc-{release}"),
        (Family::Opt, Some(release)) => format!("opt-{release}"),
        // The first records were of libNVVM 12, and name no release.
        (Family::Nvvm, _) if let Some(release @ 13..) = compiler.cuda_release() => format!("nvvm-{release}"),
        (Family::Ptxas, _) if let Some(version) = compiler.version() => ptxas_key(&version),
        _ => compiler.name().to_owned(),
    }
}

/// `ptxas-12.9` for 12.9.86.
pub(super) fn ptxas_key(version: &str) -> String {
    format!("ptxas-{}", version.split('.').take(2).collect::<Vec<_>>().join("."))
}

/// The program and the numbers of a key such as `llc-22` or `ptxas-12.9`.
fn release_in(key: &str) -> Option<(&str, Vec<u32>)> {
    if key == "nvvm" {
        return Some((key, Vec::new()));
    }
    let has_releases = |(program, _): &(&str, _)| ["llc", "opt", "nvvm", "ptxas"].contains(program);
    let (program, release) = key.split_once('-').filter(has_releases)?;
    Some((program, release.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?))
}

impl Entry {
    /// A case on record asks only whether an old failure is back. A reduced crash may well write nothing.
    pub(super) const MIN_COMPARED: f64 = 0.0;

    pub(super) fn new(program: PathBuf, summary: String, origin: String) -> Entry {
        Entry {
            version: store::VERSION,
            name: String::new(),
            folder: PathBuf::new(),
            lit: None,
            summary,
            origin,
            report: None,
            program,
            link: Vec::new(),
            flags: Vec::new(),
            signature: None,
            change: None,
            avoid: Traits::new(),
            skip: Vec::new(),
            verdicts: BTreeMap::new(),
        }
    }

    pub(super) fn placed(self, name: String, folder: &Path) -> Entry {
        Entry { name, folder: folder.to_owned(), ..self }
    }

    pub(super) fn as_lit_test(&self, audience: Audience, flags: Vec<String>) -> Entry {
        let name = [std::slice::from_ref(&self.name), &flags].concat().join(" ");
        Entry { name, flags, lit: Some(audience), ..self.clone() }
    }

    /// The verdict that `compiler` is known to get, or `None` if the case says nothing of it.
    ///
    /// A release that is not listed takes after the nearest older one that is, if there is one. Any other
    /// compiler that is not listed gets the `default`, which is `agree`.
    pub(crate) fn expected(&self, compiler: &Compiler) -> Option<Verdict> {
        if self.is_ptx() && compiler.family() != Family::Ptxas {
            return None;
        }
        let key = key(compiler);
        let own = release_in(&key);
        let listed = self.verdicts.keys().chain(&self.skip).filter_map(|name| Some((release_in(name)?, name)));
        let mut releases =
            listed.filter(|((program, _), _)| own.as_ref().is_some_and(|own| own.0 == *program)).peekable();
        let name = match releases.peek() {
            Some(_) => releases.filter(|(release, _)| Some(release) <= own.as_ref()).max()?.1.clone(),
            None => key.clone(),
        };
        let verdict = self.verdicts.get(&name).or(self.verdicts.get("default")).copied().unwrap_or(Verdict::Agree);
        (!self.skip.contains(&name)).then_some(verdict)
    }

    /// Whether it shows the bug of `finding`, as far as its record tells.
    pub(crate) fn is_made_from(&self, finding: &Finding) -> bool {
        let has_its_change = self.change.is_some() && self.change.as_deref() == finding.only_change();
        has_its_change || self.signature.as_ref() == Some(&finding.signature)
    }

    /// Whether it is a case for ptxas alone.
    pub fn is_ptx(&self) -> bool {
        self.program.extension().is_some_and(|extension| extension == "ptx")
    }

    pub(super) fn is_cuda(&self) -> bool {
        self.program.extension().is_some_and(|extension| extension == "cu")
    }

    /// The shell command that shrinks what `compiler` does to this case under `flags`. Those that only llc knows go with
    /// its name.
    pub(super) fn reduction(&self, compiler: &str, flags: &[String]) -> String {
        let path = |file: &PathBuf| {
            Path::new(".").join(&self.folder).join(file).components().collect::<PathBuf>().display().to_string()
        };
        let (known, others): (Vec<_>, Vec<_>) = flags.iter().cloned().partition(|flag| Flag::spelt(flag).is_some());
        let compiler = [vec![compiler.to_owned()], others].concat().join(" ");
        let libraries = self.link.iter().flat_map(|library| ["--link".into(), path(library)]).collect();
        quote_all(
            &[vec!["reduce".into(), path(&self.program)], libraries, known, vec!["--compiler".into(), compiler]]
                .concat(),
        )
    }

    /// The files that a replay reads, if they are there.
    pub fn files(&self) -> Vec<PathBuf> {
        let own = [ENTRY.into(), self.program.clone(), self.program.with_extension("toml")];
        let data = self.launch().into_iter().flatten().flat_map(|launch| launch.files);
        own.iter().chain(&self.link).map(|file| self.folder.join(file)).chain(data).collect()
    }

    pub(super) fn launch(&self) -> Result<Option<Launch>, Error> {
        let path = self.folder.join(&self.program).with_extension("toml");
        path.exists().then(|| read_launch(&path)).transpose()
    }

    pub(super) fn open(folder: &Path) -> Result<Entry, Error> {
        let path = folder.join(ENTRY);
        let text = store::read(&path)?;
        toml::from_str::<Versioned>(&text)
            .map_err(|error| Error::format(&path, error))?
            .check(&path, store::VERSION)?;
        toml::from_str(&text).map_err(|error| Error::format(&path, error))
    }
}
