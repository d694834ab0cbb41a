//! What a card left, as text in an xz file. The first line says which card. Each other line is one run, with tabs between
//! the probe, the assembler, how the run ended, and each buffer in hex. A buffer that did not change is `=`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

use lzma_rust2::{XzOptions, XzReader, XzWriter};
use warpsmith_launch::{BufferKey, BufferOutcome, End, Fault, FaultKind, Launch, Outcome, Place, RunOptions};
use warpsmith_machine::{Addressing, LaunchImage};
use warpsmith_testkit::Failed;

const FOLDER: &str = "tests/recorded";

pub(super) struct Recording {
    pub(super) card: String,
    /// By probe, and then by assembler.
    pub(super) runs: BTreeMap<String, BTreeMap<String, Run>>,
}

/// The rest of a line.
#[derive(PartialEq)]
pub(super) struct Run(String);

pub(super) fn path(suite: &str, extension: &str) -> PathBuf {
    Path::new(FOLDER).join(suite).with_extension(extension)
}

fn before(launch: &Launch) -> Result<Vec<BufferOutcome>, Failed> {
    let image = LaunchImage::new(launch, &RunOptions::default(), Addressing::Wide)?;
    let globals =
        launch.globals.iter().map(|it| BufferOutcome::new(BufferKey::Global(it.name.clone()), it.ty, Vec::new()));
    Ok(image.buffers.into_iter().map(|(_, buffer)| buffer).chain(globals).collect())
}

impl Run {
    pub(super) fn new(launch: &Launch, outcome: &Outcome) -> Result<Self, Failed> {
        let mut fields = vec![match &outcome.end {
            End::Finished => "finished".into(),
            End::Fault(fault) if fault.kind == FaultKind::Trap => format!("trap: {}", fault.message),
            End::Fault(fault) => format!("fault: {}", fault.message),
            End::BeyondLimit { message, .. } => message.clone(),
            end => end.to_string(),
        }];
        let pairs = outcome.buffers.iter().zip(before(launch)?);
        fields.extend(pairs.map(|(after, before)| if after.bytes == before.bytes { "=".into() } else { after.hex() }));
        Ok(Self(fields.join("\t")))
    }

    pub(super) fn outcome(&self, launch: &Launch) -> Result<Outcome, Failed> {
        let mut fields = self.0.split('\t');
        let fault = |kind, message: &str| End::Fault(Box::new(Fault::new(kind, Place::default(), message.to_owned())));
        let mut outcome = Outcome::new(match fields.next().unwrap_or_default() {
            "finished" => End::Finished,
            end if let Some(message) = end.strip_prefix("trap: ") => fault(FaultKind::Trap, message),
            end if let Some(message) = end.strip_prefix("fault: ") => fault(FaultKind::BadAccess, message),
            end => End::BeyondLimit { at: Place::default(), message: end.into() },
        });
        for (field, BufferOutcome { key, ty, bytes, .. }) in fields.zip(before(launch)?) {
            outcome.buffers.push(BufferOutcome::new(key, ty, if field == "=" { bytes } else { hex::decode(field)? }));
        }
        Ok(outcome)
    }
}

impl Recording {
    pub(super) fn read(suite: &str) -> Result<Self, Failed> {
        let text = io::read_to_string(XzReader::new(BufReader::new(File::open(path(suite, "xz"))?), false))?;
        let mut lines = text.lines();
        let mut recording = Self { card: lines.next().ok_or("it is empty")?.into(), runs: BTreeMap::new() };
        for line in lines {
            let [probe, assembler, rest] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else {
                return Err(line.into());
            };
            recording.add(probe, assembler, Run(rest.into()));
        }
        Ok(recording)
    }

    pub(super) fn add(&mut self, probe: &str, assembler: &str, run: Run) {
        self.runs.entry(probe.into()).or_default().insert(assembler.into(), run);
    }

    pub(super) fn write(&self, suite: &str) -> Result<(), Failed> {
        let mut writer = XzWriter::new(Vec::new(), XzOptions::with_preset(1))?;
        writeln!(writer, "{}", self.card)?;
        for (probe, runs) in &self.runs {
            runs.iter().try_for_each(|(assembler, Run(rest))| writeln!(writer, "{probe}\t{assembler}\t{rest}"))?;
        }
        fs::create_dir_all(FOLDER)?;
        Ok(fs::write(path(suite, "xz"), writer.finish()?)?)
    }
}
