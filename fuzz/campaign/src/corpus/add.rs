//! Makes a case of the corpus from a finding.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use warpsmith_compilers::{names_command, names_opt};
use warpsmith_diff::{Compiler, Settings, Verdict, check, check_ptx};

use super::entry::{ENTRY, key, ptxas_key};
use super::{Entry, read, read_case, read_launch};
use crate::finding::{LAUNCH, Language};
use crate::{Error, Finding, store};

/// Adds `finding` to the corpus at `root`, with the verdict of its own compiler and of each installed one, and gives
/// the new folder. `origin` is a link to its report, if it has one.
pub fn add(root: &Path, finding: &Finding, origin: Option<&str>) -> Result<PathBuf, Error> {
    let file = finding.language.file();
    let text = store::read(&finding.path.join(file))?;
    let installed = match finding.language {
        Language::Ir if names_opt(&finding.compiler) => middle_ends(),
        Language::Ir => Compiler::installed(),
        Language::Ptx => Vec::from_iter(Compiler::find("ptxas").ok()),
    };
    let compiler = without_paths(&finding.compiler);
    // The finding's own compiler may be a command, which a stored file is not trusted to run. Only its text names it.
    let at_fault = match (finding.language, &finding.compiler_version) {
        (Language::Ptx, Some(version)) => ptxas_key(version),
        _ if names_command(&finding.compiler) => finding.compiler.clone(),
        _ => installed.iter().find(|it| it.name() == finding.compiler).map_or_else(|| compiler.clone(), key),
    };

    let own = printed(finding.language, &text);
    for entry in if root.exists() { read(root)? } else { Vec::new() } {
        let is_same_bug = entry.is_made_from(finding) && entry.verdicts.get(&at_fault) == Some(&finding.verdict);
        let other = store::read(&entry.folder.join(&entry.program)).ok();
        if is_same_bug || (own.is_some() && own == other.and_then(|text| printed(finding.language, &text))) {
            return Err(Error::Duplicate { existing: root.join(entry.name) });
        }
    }

    let found_by = || format!("warpsmith fuzz, on {compiler} {}", finding.compiler_version.as_deref().unwrap_or(""));
    let origin = origin.map_or_else(|| found_by().trim_end().to_owned(), str::to_owned);
    let mut entry = Entry::new(file.into(), finding.title(), origin);
    entry.signature = Some(finding.signature.clone());
    entry.change = finding.only_change().map(str::to_owned);
    entry.avoid = finding.avoid.clone();
    entry.verdicts.insert(at_fault, finding.verdict);
    entry.verdicts.extend(verdicts(finding, &text, &installed)?);
    let record = toml::to_string(&entry).map_err(|error| Error::format(root, error))?;
    let launch = finding.launch_files()?;
    let files = [(file, text), (LAUNCH, launch.text), (ENTRY, record)];
    let parent = root.join("findings");
    store::write_folder(&parent, &finding.free_name(&parent), &files, &launch.files)
}

/// As `/bin/cc`, `CC=/bin/cc` and `-I/usr` have. `s/a/b/` and `./cc` have none.
fn has_absolute_path(word: &str) -> bool {
    let goes_on_a_name = |before: &str| before.ends_with(|last: char| last.is_alphanumeric() || last == '.');
    word.split_once('/').is_some_and(|(before, _)| before.starts_with('-') || !goes_on_a_name(before))
}

/// The name of a `compiler` with nothing of the folders of this machine: a program's own name, and its plain flags.
fn without_paths(compiler: &str) -> String {
    if names_command(compiler) {
        return if compiler.split_whitespace().any(has_absolute_path) { "a command".into() } else { compiler.into() };
    }
    let (program, flags) = compiler.split_at(compiler.find(" -").unwrap_or(compiler.len()));
    let plain_flags = flags.split_whitespace().filter(|flag| !flag.contains('/'));
    program.rsplit('/').take(1).chain(plain_flags).collect::<Vec<_>>().join(" ")
}

/// The installed releases of opt, and the own back end.
fn middle_ends() -> Vec<Compiler> {
    let newest = Compiler::find("opt").ok();
    let others = newest.iter().flat_map(Compiler::other_releases).collect::<Vec<_>>();
    newest.into_iter().chain(others).chain([Compiler::own()]).collect()
}

/// Of each of `compilers` on the case of `finding`, which is `text`.
fn verdicts(finding: &Finding, text: &str, compilers: &[Compiler]) -> Result<BTreeMap<String, Verdict>, Error> {
    let mut settings = Settings::default();
    settings.min_compared = Entry::MIN_COMPARED;
    let launch = read_launch(&finding.path.join(LAUNCH))?;
    let ir = match finding.language {
        Language::Ir => Some(read_case(&finding.path.join(finding.language.file()), &[], &settings)?),
        Language::Ptx => None,
    };
    let verdict = |compiler| {
        let report = match &ir {
            Some(case) => check(case, Some(&launch), compiler, &settings)?,
            None => check_ptx(text, Some(&launch), compiler, &settings)?,
        };
        Ok((key(compiler), report.verdict))
    };
    compilers.iter().map(verdict).collect()
}

/// The same for two texts of one module. `None` if `text` is not in that language.
fn printed(language: Language, text: &str) -> Option<String> {
    match language {
        Language::Ir => warpsmith_ir::parse(text).ok().map(|module| module.to_string()),
        Language::Ptx => warpsmith_ptx::parse(text).ok().map(|module| module.print()),
    }
}

#[cfg(test)]
mod tests {
    use super::without_paths;

    #[test]
    fn a_compiler_is_named_without_its_folders() {
        assert_eq!(without_paths("llc-22 -O1"), "llc-22 -O1");
        assert_eq!(without_paths("/home/my builds/bin/llc -load=/lib/x.so -disable-lsr"), "llc -disable-lsr");
        assert_eq!(without_paths("./cc {in} | sed 's/a/b/' > {out}"), "./cc {in} | sed 's/a/b/' > {out}");
        assert_eq!(without_paths("cc -I/home/me {in} -o {out}"), "a command");
        assert_eq!(without_paths("/home/me/cc {in} -o {out}"), "a command");
    }
}
