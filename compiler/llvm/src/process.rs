//! Runs a program under a time limit and a cap on its output, and leaves nothing running.

use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};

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

/// A process group, which holds a program and the children of a wrapper script alike.
///
/// The terminal's Ctrl-C does not reach it, and no handler of ours runs on `kill -9`. So its
/// leader waits for the end of a pipe that only we hold, and then clears up and kills the group.
struct Group {
    leader: Child,
}

impl Group {
    fn new(folder: &Path) -> io::Result<Self> {
        let leader = Command::new("/bin/sh")
            .args(["-c", r#"read line; rmdir "$0"; kill -s KILL 0"#])
            .arg(folder)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Group { leader })
    }

    /// The leader is reaped last, so until then the number cannot be another group's.
    fn id(&self) -> Pid {
        Pid::from_child(&self.leader)
    }

    fn kill(&self) {
        let _ = rustix::process::kill_process_group(self.id(), Signal::KILL);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
        let _ = self.leader.wait();
    }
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
    let group = Group::new(folder)?;
    let mut child = command
        .current_dir(folder)
        .process_group(group.id().as_raw_nonzero().get())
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
