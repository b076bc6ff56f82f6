//! Runs a program under a time limit and a cap on its output, and leaves nothing running.

use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};

/// The most bytes read from each of a program's two outputs.
pub const OUTPUT_CAP: u64 = 256 << 20;

pub enum Outcome {
    Exited {
        status: ExitStatus,
        stdout: Vec<u8>,
        stderr: Vec<u8>,
    },
    TimedOut,
    Flooded,
}

enum Event {
    Exited,
    Flooded,
}

pub fn run(mut command: Command, input: &[u8], timeout: Duration) -> io::Result<Outcome> {
    // In a group of its own, so that the children of a wrapper script can be killed too.
    command
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    #[cfg(target_os = "linux")]
    {
        // The terminal's Ctrl-C does not reach that group, so tie the child's life to ours.
        let tie = || {
            Ok(rustix::process::set_parent_process_death_signal(Some(
                Signal::KILL,
            ))?)
        };
        // SAFETY: the closure makes one system call, and neither allocates nor locks.
        unsafe { command.pre_exec(tie) };
    }
    let mut child = command.spawn()?;
    let pid = Pid::from_child(&child);
    let mut stdin = child.stdin.take().expect("standard input is piped");
    let stdout = child.stdout.take().expect("standard output is piped");
    let stderr = child.stderr.take().expect("standard error is piped");
    let (events, first_event) = mpsc::channel();
    let read = |pipe: Box<dyn Read + Send>| {
        let mut bytes = Vec::new();
        if pipe.take(OUTPUT_CAP).read_to_end(&mut bytes)? as u64 == OUTPUT_CAP {
            let _ = events.send(Event::Flooded);
        }
        io::Result::Ok(bytes)
    };
    std::thread::scope(|scope| {
        // A program may stop without reading all its input; its status then tells why.
        scope.spawn(move || stdin.write_all(input));
        let stdout = scope.spawn(|| read(Box::new(stdout)));
        let stderr = scope.spawn(|| read(Box::new(stderr)));
        let exit = scope.spawn(|| {
            // The child is not reaped yet, so its number cannot be reused before the kill.
            let _ = rustix::process::waitid(
                WaitId::Pid(pid),
                WaitIdOptions::EXITED | WaitIdOptions::NOWAIT,
            );
            let _ = events.send(Event::Exited);
        });
        let event = first_event.recv_timeout(timeout);
        let _ = rustix::process::kill_process_group(pid, Signal::KILL);
        exit.join().expect("waiting does not panic");
        let status = child.wait()?;
        let stdout = stdout.join().expect("reading does not panic")?;
        let stderr = stderr.join().expect("reading does not panic")?;
        Ok(match event {
            Err(_) => Outcome::TimedOut,
            Ok(_) if stdout.len().max(stderr.len()) as u64 == OUTPUT_CAP => Outcome::Flooded,
            Ok(_) => Outcome::Exited {
                status,
                stdout,
                stderr,
            },
        })
    })
}
