//! Exchanges lines with a program that stays alive.

use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use rustix::process::{Resource, Rlimit};

use crate::ProcessGroup;
use crate::pipes::{self, Piped, in_background};

/// Far more than any solver's model. The rest of a longer line is read as the next one.
const LONGEST_LINE: u64 = 1 << 24;

/// A running program, which is killed when this is dropped.
#[derive(Debug)]
pub struct Session {
    child: Child,
    group: ProcessGroup,
    input: Sender<Vec<u8>>,
    lines: Receiver<String>,
}

/// The deadline passed before a line came.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimedOut;

impl Session {
    /// Starts `command`, with a cap on its data if `memory_mib` gives one.
    pub fn start(command: &mut Command, memory_mib: Option<u32>) -> io::Result<Session> {
        if let Some(mebibytes) = memory_mib {
            cap_memory(command, mebibytes);
        }
        let group = ProcessGroup::new(None)?;
        let Piped {
            child,
            input,
            stdout,
        } = pipes::spawn(command, &group).map_err(|error| {
            let program = command.get_program().display();
            io::Error::new(error.kind(), format!("cannot run {program}: {error}"))
        })?;

        let (output, lines) = mpsc::sync_channel(1);
        let session = Session {
            child,
            group,
            input,
            lines,
        };
        let mut stdout = BufReader::new(stdout);
        in_background(move || {
            while let Ok(line) = read_line(&mut stdout)
                && !line.is_empty()
                && output.send(line).is_ok()
            {}
        })?;
        Ok(session)
    }

    /// Queues input. A program that has gone shows in [`Session::line`].
    pub fn send(&self, bytes: Vec<u8>) {
        let _ = self.input.send(bytes);
    }

    /// The next line of output, or `None` after the last.
    pub fn line(&self, deadline: Option<Instant>) -> Result<Option<String>, TimedOut> {
        let time_left = |end: Instant| end.saturating_duration_since(Instant::now());
        let wait = deadline.map_or(Duration::MAX, time_left);
        match self.lines.recv_timeout(wait) {
            _ if wait.is_zero() => Err(TimedOut),
            Ok(line) => Ok(Some(line)),
            Err(RecvTimeoutError::Disconnected) => Ok(None),
            Err(RecvTimeoutError::Timeout) => Err(TimedOut),
        }
    }

    /// Kills the program and its children, and tells how it ended.
    pub fn end(&mut self) -> io::Result<ExitStatus> {
        self.group.kill();
        self.child.wait()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

fn cap_memory(command: &mut Command, mebibytes: u32) {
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

fn read_line(reader: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    reader.take(LONGEST_LINE).read_line(&mut line)?;
    Ok(line)
}
