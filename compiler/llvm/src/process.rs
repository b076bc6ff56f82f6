//! Runs a program under a time limit and a cap on its output, and leaves nothing running.

use std::io::{self, Read, Write};

use std::path::Path;
use std::process::{Command, ExitStatus, Output, Stdio};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use crate::ProcessGroup;

/// The most bytes read from each of a program's two outputs.
pub(crate) const OUTPUT_CAP: u64 = 256 << 20;

pub(crate) enum Outcome {
    Exited(Output),
    TimedOut,
    Flooded,
}

enum Event {
    Exited(ExitStatus),
    /// All of standard output (0) or of standard error (1).
    Wrote(usize, Vec<u8>),
}

/// Nothing joins the thread: a process that has left the group may hold a pipe open for ever.
fn watch(
    events: &Sender<io::Result<Event>>,
    wait: impl FnOnce() -> io::Result<Event> + Send + 'static,
) -> io::Result<()> {
    let events = events.clone();
    let thread = thread::Builder::new().spawn(move || events.send(wait()));
    thread.map(drop)
}

fn read(stream: usize, pipe: impl Read) -> io::Result<Event> {
    let mut bytes = Vec::new();
    pipe.take(OUTPUT_CAP).read_to_end(&mut bytes)?;
    Ok(Event::Wrote(stream, bytes))
}

/// Runs `command` in `folder`, which is removed if this process ends first.
pub(crate) fn run(
    mut command: Command,
    folder: &Path,
    input: &[u8],
    timeout: Duration,
) -> io::Result<Outcome> {
    let start = Instant::now();
    let group = ProcessGroup::new(Some(folder))?;
    let mut child = group
        .enrol(&mut command)
        .current_dir(folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let mut stdin = child.stdin.take().expect("standard input is piped");
    let stdout = child.stdout.take().expect("standard output is piped");
    let stderr = child.stderr.take().expect("standard error is piped");
    let (sender, events) = mpsc::channel();
    watch(&sender, move || child.wait().map(Event::Exited))?;
    watch(&sender, || read(0, stdout))?;
    watch(&sender, || read(1, stderr))?;
    // A program may stop without reading all its input; its status then tells why.
    let input = input.to_vec();
    thread::Builder::new().spawn(move || stdin.write_all(&input))?;

    let (mut status, mut streams) = (ExitStatus::default(), [Vec::new(), Vec::new()]);
    for _ in 0..=streams.len() {
        let Ok(event) = events.recv_timeout(timeout.saturating_sub(start.elapsed())) else {
            return Ok(Outcome::TimedOut);
        };
        match event? {
            Event::Wrote(_, bytes) if bytes.len() as u64 == OUTPUT_CAP => {
                return Ok(Outcome::Flooded);
            }
            Event::Wrote(stream, bytes) => streams[stream] = bytes,
            Event::Exited(exit) => {
                status = exit;
                // What the program left behind may hold the pipes open.
                group.kill();
            }
        }
    }
    let [stdout, stderr] = streams;
    Ok(Outcome::Exited(Output {
        status,
        stdout,
        stderr,
    }))
}
