//! Which of libFuzzer's schedules picks the next input.

use std::os::unix::process::CommandExt;
use std::process::Command;

/// Starts the fuzzer again with `-entropic=0`, unless that option is given. The default schedule
/// keeps a count for each feature of each input, which takes longer than a check does.
pub fn use_plain_schedule() {
    let mut arguments = std::env::args_os();
    if arguments.any(|it| it.as_encoded_bytes().starts_with(b"-entropic=")) {
        return;
    }
    let program = std::env::current_exe().expect("the fuzzer has a file");
    let error = (Command::new(program)
        .arg("-entropic=0")
        .args(std::env::args_os().skip(1)))
    .exec();
    panic!("the fuzzer cannot start again: {error}");
}
