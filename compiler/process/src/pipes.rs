//! Starts a program with pipes that cannot block the caller.

use std::io::{self, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::thread;

use crate::ProcessGroup;

pub(crate) struct Piped {
    pub child: Child,
    /// Queues bytes for standard input, which closes after the last once this is dropped.
    pub input: Sender<Vec<u8>>,
    pub stdout: ChildStdout,
}

pub(crate) fn spawn(command: &mut Command, group: &ProcessGroup) -> io::Result<Piped> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = group.enrol(command).spawn()?;
    let mut stdin = child.stdin.take().expect("standard input is piped");
    let stdout = child.stdout.take().expect("standard output is piped");
    let (input, queue) = mpsc::channel::<Vec<u8>>();
    // A program may stop without reading all its input; its status then tells why.
    in_background(move || {
        let _ = queue.iter().try_for_each(|bytes| stdin.write_all(&bytes));
    })?;
    Ok(Piped {
        child,
        input,
        stdout,
    })
}

/// Nothing joins the thread: a process that has left the group may hold a pipe open for ever.
pub(crate) fn in_background(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().spawn(work).map(drop)
}
