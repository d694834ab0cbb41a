//! Runs one outside program. It gets a process group of its own, which is ended when the program exits, runs too long
//! or writes too much, or when this process dies. So it leaves no child behind.

use std::ffi::{OsStr, OsString};
use std::io::{self, PipeReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};

use rustix::process::Pid;

use crate::error::{Error, IoContext};
use crate::file_name;
use crate::signals::{self, Group};

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(60);
const MAX_OUTPUT: u64 = 256 << 20;
const MAX_MESSAGES: u64 = 16 << 20;
const KEPT_OF_FLOOD: usize = 64 << 10;
const POLL: Duration = Duration::from_millis(20);
/// How long to wait for a stream that a process outside the group still holds open.
const DRAIN: Duration = Duration::from_secs(2);

/// A program with its arguments and limits. No shell sees them.
#[derive(Clone, Debug)]
pub struct Job {
    program: PathBuf,
    arguments: Vec<OsString>,
    input: Vec<u8>,
    folder: Option<PathBuf>,
    environment: Vec<(OsString, OsString)>,
    deadline: Deadline,
    watched: Option<PathBuf>,
}

/// When a job that has not ended is ended.
#[derive(Clone, Debug)]
pub struct Deadline {
    pub time_limit: Duration,
    /// Raising it ends the job with [`Error::Interrupted`].
    pub cancel: Option<Arc<AtomicBool>>,
}

impl Default for Deadline {
    fn default() -> Self {
        Self { time_limit: DEFAULT_TIME_LIMIT, cancel: None }
    }
}

impl Deadline {
    /// A job for `program` under this deadline.
    pub fn job(&self, program: impl Into<PathBuf>) -> Job {
        Job { deadline: self.clone(), ..Job::new(program) }
    }
}

/// How a program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut(Duration),
    /// It wrote more than 256 MiB of output, or 16 MiB of messages.
    Flooded,
}

/// A program that has ended, with all that it wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finished {
    pub exit: Exit,
    pub stdout: Vec<u8>,
    /// With no colours or other escape codes.
    pub stderr: String,
}

/// A program that has been started.
struct Running {
    handle: duct::Handle,
    group: Option<Group>,
    /// Its standard output and error, each once it is closed.
    streams: [mpsc::Receiver<Vec<u8>>; 2],
    flooded: Arc<AtomicBool>,
}

impl Job {
    /// With no input, and 60 seconds. A `program` with no folder is looked for on `PATH`.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self {
            program: program.into(),
            arguments: Vec::new(),
            input: Vec::new(),
            folder: None,
            // A crashing LLVM tool otherwise spends a second on naming its stack frames.
            environment: vec![("LLVM_DISABLE_SYMBOLIZATION".into(), "1".into())],
            deadline: Deadline::default(),
            watched: None,
        }
    }

    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(|argument| argument.as_ref().to_owned()));
        self
    }

    /// Its standard input.
    pub fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { input: bytes.into(), ..self }
    }

    /// Its working directory.
    pub fn folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// For a program that fills many megabytes in small pieces, as ptxas does. glibc then grows its heap in one step, and
    /// in huge pages, which saves most of its page faults. The user's own setting is kept.
    pub fn large_heap(self) -> Self {
        const NAME: &str = "GLIBC_TUNABLES";
        let tunables = "glibc.malloc.top_pad=67108864:glibc.malloc.hugetlb=1";
        self.env(NAME, std::env::var_os(NAME).unwrap_or_else(|| tunables.into()))
    }

    pub fn time_limit(mut self, time_limit: Duration) -> Self {
        self.deadline.time_limit = time_limit;
        self
    }

    /// Holds the file at `path` to the limit on output too.
    pub fn watch(self, path: impl Into<PathBuf>) -> Self {
        Self { watched: Some(path.into()), ..self }
    }

    /// Runs the program to its end.
    pub fn run(mut self) -> Result<Finished, Error> {
        let input = std::mem::take(&mut self.input);
        let Running { handle, group, streams, flooded } =
            self.start(input).doing(|| format!("run {}", self.program.display()))?;
        let exit = self.wait(&handle, &flooded);
        drop(group);
        handle.wait().doing(|| format!("wait for {}", self.program.display()))?;
        let [stdout, stderr] = streams.map(|bytes| bytes.recv_timeout(DRAIN).unwrap_or_default());
        let exit = exit?.filter(|_| !Group::all_are_ended()).ok_or(Error::Interrupted)?;
        let exit = if flooded.load(Ordering::Relaxed) || self.file_is_flooded() { Exit::Flooded } else { exit };
        let stderr = anstream::adapter::strip_str(&String::from_utf8_lossy(&stderr)).to_string();
        Ok(Finished { exit, stdout, stderr })
    }

    fn start(&self, input: Vec<u8>) -> io::Result<Running> {
        let ((stdin, mut feed), (stdout, stdout_end), (stderr, stderr_end)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        // A relative path means the same whatever folder the job runs in.
        let has_folder = self.program.components().count() > 1;
        let program = if has_folder { std::path::absolute(&self.program)? } else { self.program.clone() };
        let mut command = duct::cmd(program.as_os_str(), &self.arguments)
            .stdin_file(stdin)
            .stdout_file(stdout_end)
            .stderr_file(stderr_end)
            .unchecked()
            .before_spawn(|command| {
                command.process_group(0);
                Ok(())
            });
        for (name, value) in &self.environment {
            command = command.env(name, value);
        }
        if let Some(folder) = &self.folder {
            command = command.dir(folder);
        }
        signals::start_watchdog()?;
        let handle = command.start()?;
        let group = handle.pids().first().and_then(|&pid| Pid::from_raw(pid.cast_signed())).map(Group::register);
        if !input.is_empty() {
            // A program that stops reading has its own say in its exit status.
            thread::Builder::new().spawn(move || feed.write_all(&input).is_ok())?;
        }
        let flooded = Arc::new(AtomicBool::new(false));
        let streams = [capture(stdout, MAX_OUTPUT, flooded.clone())?, capture(stderr, MAX_MESSAGES, flooded.clone())?];
        Ok(Running { handle, group, streams, flooded })
    }

    /// `None` if it was cancelled.
    fn wait(&self, handle: &duct::Handle, flooded: &AtomicBool) -> Result<Option<Exit>, Error> {
        let start = Instant::now();
        loop {
            if let Some(output) = handle.wait_timeout(POLL).doing(|| format!("wait for {}", self.program.display()))? {
                return Ok(Some(exit_of(output.status)));
            } else if self.deadline.cancel.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed)) {
                return Ok(None);
            } else if flooded.load(Ordering::Relaxed) || self.file_is_flooded() {
                return Ok(Some(Exit::Flooded));
            } else if start.elapsed() >= self.deadline.time_limit {
                return Ok(Some(Exit::TimedOut(self.deadline.time_limit)));
            }
        }
    }

    fn file_is_flooded(&self) -> bool {
        self.watched.as_ref().and_then(|path| fs::metadata(path).ok()).is_some_and(|file| file.len() > MAX_OUTPUT)
    }

    /// Runs a tool that is not on trial, and gives its output.
    pub fn output(self) -> Result<Vec<u8>, Error> {
        let tool = file_name(&self.program);
        match self.run()? {
            done if done.succeeded() => Ok(done.stdout),
            done if done.stderr.trim().is_empty() => Err(Error::Tool { tool, message: done.exit.to_string() }),
            done => Err(Error::Tool { tool, message: done.stderr.trim().to_owned() }),
        }
    }

    /// Ends every job of this process, now and from now on, with [`Error::Interrupted`]. A program that handles Ctrl-C
    /// itself calls this, since the terminal's signal does not reach another process group.
    pub fn end_all() {
        Group::end_all();
    }

    /// Makes Ctrl-C, a hang-up and `kill` end every job before they end this process.
    pub fn end_all_on_signal() -> io::Result<()> {
        signals::clean_up_on_signal()
    }
}

/// Reads `stream` to its end on a thread of its own, and raises `flooded` if it holds more than `limit` bytes.
fn capture(stream: PipeReader, limit: u64, flooded: Arc<AtomicBool>) -> io::Result<mpsc::Receiver<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        if stream.take(limit + 1).read_to_end(&mut bytes).is_ok_and(|size| size as u64 > limit) {
            flooded.store(true, Ordering::Relaxed);
            bytes.truncate(KEPT_OF_FLOOD);
        }
        sender.send(bytes).is_ok()
    })?;
    Ok(receiver)
}

fn exit_of(status: ExitStatus) -> Exit {
    status.code().map_or(Exit::Signal(status.signal().unwrap_or(0)), Exit::Code)
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.exit == Exit::Code(0)
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exit code {code}"),
            Self::Signal(signal) => match signal_hook::low_level::signal_name(*signal) {
                Some(name) => write!(f, "killed by {name}"),
                None => write!(f, "killed by signal {signal}"),
            },
            Self::TimedOut(limit) => write!(f, "no answer in {limit:.0?}"),
            Self::Flooded => f.write_str("endless output"),
        }
    }
}
