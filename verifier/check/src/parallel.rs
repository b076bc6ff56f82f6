//! A parallel map that keeps the order of its tasks, and the size and number of its threads.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustix::process::{Resource, getrlimit};

/// How often the caller is woken while it waits for a slow task.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

/// The cap on this process's address space, such as `ulimit -v` sets.
fn address_space() -> u64 {
    let caps = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
    caps.into_iter().flatten().min().unwrap_or(u64::MAX)
}

/// The stack for a thread that compiles or decides: enough for the deepest functions. It is only
/// reserved, but a cap on the address space counts it all, and so makes it smaller.
pub fn stack_bytes() -> usize {
    (address_space() / 64).clamp(8 << 20, 256 << 20) as usize
}

/// The most threads for rayon's pool that leave half of a capped address space for data.
pub fn most_jobs() -> usize {
    // What glibc's allocator reserves for each thread.
    const HEAP_BYTES: u64 = 64 << 20;
    // Each job has a thread in the pool, and one in `map_in_order`.
    let job_bytes = 2 * (stack_bytes() as u64 + HEAP_BYTES);
    (address_space() / 2 / job_bytes).clamp(1, 1024) as usize
}

/// Runs `work` on each task on `jobs` threads, and gives the results to `take` in the order of
/// the tasks. At most `lookahead` tasks start after the one that `take` waits for, which bounds
/// the memory. While it waits, `take` gets `None` now and then. Its first error ends the run.
///
/// The threads are not rayon's: one of those that waits for a sweep would start another task
/// meanwhile, and that task's time would count against the first one's timeout.
pub fn map_in_order<Task, Done: Send, Error>(
    tasks: impl Iterator<Item = Task> + Send,
    jobs: usize,
    lookahead: usize,
    work: impl Fn(Task) -> Done + Sync,
    mut take: impl FnMut(Option<Done>) -> Result<(), Error>,
) -> Result<(), Error> {
    // Each task has a channel for its result, and these are queued in the order of the tasks.
    let (queue, pending) = mpsc::sync_channel(lookahead);
    let source = Arc::new(Mutex::new((tasks.fuse(), queue)));
    std::thread::scope(|scope| {
        let start = |_| {
            let (source, work) = (Arc::clone(&source), &work);
            let next = move || {
                let (tasks, queue) = &mut *source.lock().ok()?;
                let (task, (sender, receiver)) = (tasks.next()?, mpsc::channel());
                queue.send(receiver).ok().map(|()| (task, sender))
            };
            let job = move || {
                std::iter::from_fn(next).try_for_each(|(task, sender)| sender.send(work(task)).ok())
            };
            let thread = std::thread::Builder::new().stack_size(stack_bytes());
            thread.spawn_scoped(scope, job).ok()
        };
        // Where the system gives fewer threads, those that there are do all the work.
        if (0..jobs).map_while(start).count() == 0 {
            let (tasks, _) = &mut *source.lock().expect("no other thread has held the lock");
            return tasks.try_for_each(|task| take(Some(work(task))));
        }
        // The last job to end now drops the queue, which ends the loop below.
        drop(source);
        for result in pending {
            loop {
                match result.recv_timeout(PROGRESS_INTERVAL) {
                    Ok(done) => break take(Some(done))?,
                    Err(RecvTimeoutError::Timeout) => take(None)?,
                    // The job has panicked, and the end of the scope passes that on.
                    Err(RecvTimeoutError::Disconnected) => return Ok(()),
                }
            }
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_threads_the_caller_does_the_work() {
        let mut taken = Vec::new();
        let take = |done: Option<u32>| {
            taken.extend(done);
            Ok::<_, ()>(())
        };
        assert_eq!(map_in_order(0..4, 0, 1, |task| task * 2, take), Ok(()));
        assert_eq!(taken, [0, 2, 4, 6]);
    }

    #[test]
    fn results_come_in_order_and_an_error_stops_endless_tasks() {
        let mut taken = Vec::new();
        let uneven = |task: u64| {
            (
                task,
                (0..task % 7 * 5000).map(std::hint::black_box).sum::<u64>(),
            )
        };
        let ended = map_in_order(0.., 4, 128, uneven, |done| {
            taken.extend(done.map(|(task, _)| task));
            if taken.len() < 500 {
                Ok(())
            } else {
                Err("enough")
            }
        });
        assert_eq!((ended, taken), (Err("enough"), Vec::from_iter(0..500)));
    }
}
