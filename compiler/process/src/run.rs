//! Runs a program to its end, under a time limit and a cap on its output.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, ExitStatus, Output, Stdio};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use crate::ProcessGroup;
use crate::pipes::{self, Piped, in_background};

/// The most bytes read from each of a program's two outputs.
pub const OUTPUT_CAP: u64 = 256 << 20;

/// How a [`run`] ended.
#[derive(Debug)]
pub enum Outcome {
    Exited(Output),
    TimedOut,
    /// An output reached [`OUTPUT_CAP`].
    Flooded,
}

enum Event {
    Exited(ExitStatus),
    /// All of standard output (0) or of standard error (1).
    Wrote(usize, Vec<u8>),
}

fn watch(
    events: &Sender<io::Result<Event>>,
    wait: impl FnOnce() -> io::Result<Event> + Send + 'static,
) -> io::Result<()> {
    let events = events.clone();
    in_background(move || drop(events.send(wait())))
}

fn read(stream: usize, pipe: impl Read) -> io::Result<Event> {
    let mut bytes = Vec::new();
    pipe.take(OUTPUT_CAP).read_to_end(&mut bytes)?;
    Ok(Event::Wrote(stream, bytes))
}

/// Runs `command` in `folder`, which is removed if this process ends first.
pub fn run(
    mut command: Command,
    folder: &Path,
    input: &[u8],
    timeout: Duration,
) -> io::Result<Outcome> {
    let start = Instant::now();
    let group = ProcessGroup::new(Some(folder))?;
    command.current_dir(folder).stderr(Stdio::piped());
    let Piped {
        mut child,
        input: stdin,
        stdout,
    } = pipes::spawn(&mut command, &group)?;
    let stderr = child.stderr.take().expect("standard error is piped");
    let (sender, events) = mpsc::channel();
    watch(&sender, move || child.wait().map(Event::Exited))?;
    watch(&sender, || read(0, stdout))?;
    watch(&sender, || read(1, stderr))?;
    let _ = stdin.send(input.to_vec());
    drop(stdin);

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
