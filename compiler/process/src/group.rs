//! Child processes that cannot outlive this one.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal};

/// A process group, which holds a program and the children of a wrapper script alike. All are
/// killed when it is dropped, or when this process ends in any way.
///
/// The terminal's Ctrl-C does not reach it, and no handler of ours runs on `kill -9`. So its
/// leader waits for the end of a pipe that only we hold, and then clears up and kills the group.
#[derive(Debug)]
pub struct ProcessGroup {
    leader: Child,
}

impl ProcessGroup {
    /// An empty `folder` is removed if this process ends first.
    pub fn new(folder: Option<&Path>) -> io::Result<Self> {
        let leader = Command::new("/bin/sh")
            .args(["-c", r#"read line; rmdir "$@"; kill -s KILL 0"#, "sh"])
            .args(folder)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(ProcessGroup { leader })
    }

    /// Makes `command` start in this group.
    pub fn enrol<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command.process_group(self.id().as_raw_nonzero().get())
    }

    /// Kills all that is in it.
    pub fn kill(&self) {
        let _ = rustix::process::kill_process_group(self.id(), Signal::KILL);
    }

    /// The leader is reaped last, so until then the number cannot be another group's.
    fn id(&self) -> Pid {
        Pid::from_child(&self.leader)
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.kill();
        let _ = self.leader.wait();
    }
}
