//! A solver's process, which is killed with its handle.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use negzero_llvm::ProcessGroup;
use rustix::process::{Resource, Rlimit};

use super::{Budget, Reason};

/// Far more than any model. The rest of a longer line is read as the next one.
const LONGEST_LINE: u64 = 1 << 24;

#[derive(Debug)]
pub struct Process {
    child: Child,
    group: ProcessGroup,
    /// Threads serve both pipes, so that a stuck process cannot block the caller.
    input: Sender<Vec<u8>>,
    lines: Receiver<String>,
}

impl Process {
    pub fn start(command: &mut Command, memory_mib: Option<u32>) -> Result<Process, Reason> {
        if let Some(mebibytes) = memory_mib {
            let bytes = Some(u64::from(mebibytes) << 20);
            let limit = Rlimit {
                current: bytes,
                maximum: bytes,
            };
            // The call fails only where a lower limit holds already.
            let cap = move || rustix::process::setrlimit(Resource::Data, limit).or(Ok(()));
            // SAFETY: the closure makes one system call, and neither allocates nor locks.
            unsafe { command.pre_exec(cap) };
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let group = ProcessGroup::new(None)?;
        let mut child = group.enrol(command).spawn().map_err(|error| {
            let program = command.get_program().display();
            Reason::Failed(format!("cannot run {program}: {error}"))
        })?;

        let (input, messages) = mpsc::channel::<Vec<u8>>();
        let mut stdin = child.stdin.take().expect("standard input is piped");
        std::thread::spawn(move || {
            messages
                .iter()
                .try_for_each(|bytes| stdin.write_all(&bytes))
        });

        let (output, lines) = mpsc::sync_channel(1);
        let mut stdout = BufReader::new(child.stdout.take().expect("standard output is piped"));
        std::thread::spawn(move || {
            while let Ok(line) = read_line(&mut stdout)
                && !line.is_empty()
                && output.send(line).is_ok()
            {}
        });
        Ok(Process {
            group,
            child,
            input,
            lines,
        })
    }

    /// Queues input. A process that has gone shows in [`Process::line`].
    pub fn send(&self, bytes: Vec<u8>) {
        let _ = self.input.send(bytes);
    }

    /// The next line of output, or `None` after the last.
    pub fn line(&self, budget: &Budget) -> Result<Option<String>, Reason> {
        let wait = budget.time_left().unwrap_or(Duration::MAX);
        match self.lines.recv_timeout(wait) {
            _ if wait.is_zero() => Err(Reason::Time),
            Ok(line) => Ok(Some(line)),
            Err(RecvTimeoutError::Disconnected) => Ok(None),
            Err(RecvTimeoutError::Timeout) => Err(Reason::Time),
        }
    }

    /// How a process ended that gave no answer.
    pub fn failure(mut self) -> Reason {
        match self.end() {
            Ok(status) => Reason::Failed(format!("it ended without an answer ({status})")),
            Err(error) => error.into(),
        }
    }

    /// Kills the whole group, because a solver may be a script with children of its own.
    fn end(&mut self) -> io::Result<ExitStatus> {
        self.group.kill();
        self.child.wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

fn read_line(reader: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    reader.take(LONGEST_LINE).read_line(&mut line)?;
    Ok(line)
}
