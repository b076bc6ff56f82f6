//! Z3 in processes that can be killed. A request and its reply are one line of JSON each.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};

use negzero_process::Session;

use super::linked::Request;
use super::process::failure;
use super::{Budget, Reason, Reply};

#[derive(Debug)]
pub struct Pool {
    program: PathBuf,
    arguments: Vec<OsString>,
    idle: Mutex<Vec<Session>>,
}

impl Pool {
    pub fn new(program: PathBuf, arguments: Vec<OsString>) -> Pool {
        Pool {
            program,
            arguments,
            idle: Mutex::default(),
        }
    }

    pub fn solve(&self, request: Request, budget: &Budget, memory_mib: Option<u32>) -> Reply {
        let idle = self.idle().pop();
        let worker = idle.map_or_else(|| self.start(memory_mib), Ok)?;
        worker.send(json_line(&(request, memory_mib))?);
        let Some(line) = worker.line(budget.deadline)? else {
            return Err(failure(worker));
        };
        let reply: Reply = serde_json::from_str(&line).map_err(io::Error::from)?;
        // Any other failure may have left Z3 in a bad state.
        if matches!(reply, Ok(_) | Err(Reason::Work)) {
            self.idle().push(worker);
        }
        reply
    }

    fn start(&self, memory_mib: Option<u32>) -> Result<Session, Reason> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).stderr(Stdio::null());
        Ok(Session::start(&mut command, memory_mib)?)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Session>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn json_line(message: &impl serde::Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}

/// The whole life of a worker process: answers the requests on standard input. When that
/// closes, as it does however the parent ends, the process exits even in the middle of a query.
///
/// # Errors
/// If the input is not a request, or the answer cannot be written.
pub fn serve() -> io::Result<()> {
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        let _ = io::stdin().lines().try_for_each(|line| sender.send(line));
        // Not `exit`, whose handlers would tear Z3 down under the other thread.
        let _ =
            rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL);
    });
    for line in lines {
        let (request, memory_mib): (Request, Option<u32>) = serde_json::from_str(&line?)?;
        if let Some(mebibytes) = memory_mib {
            // Z3 notices this lower mark by itself and says so. At the hard cap it may crash.
            let mark = (mebibytes / 4 * 3).to_string();
            z3::set_global_param("memory_max_size", &mark);
        }
        io::stdout().write_all(&json_line(&request.solve(None))?)?;
    }
    Ok(())
}
