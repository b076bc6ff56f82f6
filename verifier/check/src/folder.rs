//! Result folders: a manifest with the format's version, and the records as JSON lines.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Record;

const FORMAT: u32 = 1;
const MANIFEST: &str = "run.json";
const RECORDS: &str = "records.jsonl";

#[derive(Debug, Serialize, Deserialize)]
struct Manifest {
    format: u32,
    command: String,
    finished: bool,
}

/// A result folder that is being written.
#[derive(Debug)]
pub struct ResultFolder {
    path: PathBuf,
    manifest: Manifest,
    records: File,
}

impl ResultFolder {
    /// Makes the folder for a run of `command`, such as `check`. Earlier records there are replaced.
    pub fn create(path: &Path, command: &str) -> io::Result<Self> {
        fs::create_dir_all(path)?;
        let manifest = Manifest {
            format: FORMAT,
            command: command.to_owned(),
            finished: false,
        };
        let folder = ResultFolder {
            path: path.to_owned(),
            manifest,
            records: File::create(path.join(RECORDS))?,
        };
        folder.write_manifest()?;
        Ok(folder)
    }

    fn write_manifest(&self) -> io::Result<()> {
        fs::write(
            self.path.join(MANIFEST),
            serde_json::to_string(&self.manifest)? + "\n",
        )
    }

    /// Notes that the run reached its end.
    pub fn finish(mut self) -> io::Result<()> {
        self.manifest.finished = true;
        self.write_manifest()
    }

    /// Adds a record in one write, so that it survives if the process is killed next.
    pub fn append(&mut self, record: &Record) -> io::Result<()> {
        self.records
            .write_all((serde_json::to_string(record)? + "\n").as_bytes())
    }

    /// The records of a folder. A last line that was cut short is left out.
    pub fn read(path: &Path) -> io::Result<Vec<Record>> {
        let manifest: Manifest = serde_json::from_slice(&fs::read(path.join(MANIFEST))?)?;
        if manifest.format > FORMAT {
            return Err(io::Error::other(format!(
                "its format is {}, which needs a newer negzero",
                manifest.format
            )));
        }
        let bytes = fs::read(path.join(RECORDS))?;
        let lines = bytes
            .split_inclusive(|&byte| byte == b'\n')
            .filter(|line| line.ends_with(b"\n"));
        Ok(lines
            .map(serde_json::from_slice)
            .collect::<Result<_, _>>()?)
    }
}
