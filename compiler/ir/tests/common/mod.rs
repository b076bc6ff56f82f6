//! Running LLVM's tools, and finding the shared test files.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

/// What a tool prints for `input`. The tool must succeed.
pub fn run(tool: &str, args: &[&str], input: &str) -> String {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).unwrap();
    file.rewind().unwrap();
    let output = Command::new(tool).args(args).stdin(file).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {tool}: {error}"));
    assert!(
        output.status.success(),
        "{tool}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// The shared files with this extension.
pub fn shared_files(extension: &str) -> Vec<PathBuf> {
    let shared = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
    assert!(shared.is_dir(), "there is no {}", shared.display());
    let folders = ["llvm-tests/core", "llvm-tests/wider", "miscompiles"];
    let entries = folders
        .iter()
        .flat_map(|folder| shared.join(folder).read_dir().unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|e| e == extension))
        .collect()
}
