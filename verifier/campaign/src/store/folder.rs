//! Reading and writing the files of a result folder.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::fs::{FlockOperation, flock};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Entry, FORMAT, Results, Run};

const RUN: &str = "run.json";
const RECORDS: &str = "records.jsonl";

/// Why a result folder cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} is not a result folder: it has no {RUN}", .0.display())]
    NotResults(PathBuf),
    #[error("{}:{line}: {message}", path.display())]
    Malformed {
        path: PathBuf,
        line: usize,
        message: String,
    },
    #[error("{} has format {format}, and this negzero reads format {FORMAT}; upgrade it", path.display())]
    Format { path: PathBuf, format: u32 },
    #[error("{} is cut short: it has {found} of at least {written} records", path.display())]
    Cut {
        path: PathBuf,
        found: u64,
        written: u64,
    },
    #[error("{} is not a folder", .0.display())]
    NotFolder(PathBuf),
    #[error("{} holds the results of {command}; remove it, or give another --out", path.display())]
    OtherCommand { path: PathBuf, command: String },
    #[error("another negzero is writing to {}", .0.display())]
    Busy(PathBuf),
    #[error("{} holds a campaign with {difference}; remove it, or give another --out", path.display())]
    Occupied {
        path: PathBuf,
        difference: &'static str,
    },
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> StoreError {
    move |cause| StoreError::Io {
        path: path.to_owned(),
        cause,
    }
}

fn parse<T: DeserializeOwned>(path: &Path, line: usize, json: &[u8]) -> Result<T, StoreError> {
    serde_json::from_slice(json).map_err(|error| StoreError::Malformed {
        path: path.to_owned(),
        line: line + error.line().saturating_sub(1),
        message: error.to_string(),
    })
}

fn read_run(folder: &Path) -> Result<Option<Run>, StoreError> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let path = folder.join(RUN);
    let json = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        json => json.map_err(at(&path))?,
    };
    match parse::<Version>(&path, 1, &json)?.format {
        FORMAT => parse(&path, 1, &json).map(Some),
        format => Err(StoreError::Format { path, format }),
    }
}

/// The entries of `run`, and how many bytes they take. While a run goes on, a last line without
/// its end is one whose writer was stopped, and was never reported.
fn read_entries(folder: &Path, run: &Run) -> Result<(Vec<Entry>, u64), StoreError> {
    let path = folder.join(RECORDS);
    let bytes = fs::read(&path).map_err(at(&path))?;
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    let whole = lines.filter(|line| line.ends_with(b"\n"));
    let entries = (whole.clone().zip(1..)).map(|(json, line)| parse(&path, line, json));
    let entries: Vec<Entry> = entries.collect::<Result<_, _>>()?;
    let length: usize = whole.map(<[u8]>::len).sum();
    let (found, written) = (entries.len() as u64, fewest_records(run));
    if found < written || run.finished && run.records.is_none() && length < bytes.len() {
        let written = written.max(found + 1);
        return Err(StoreError::Cut {
            path,
            found,
            written,
        });
    }
    Ok((entries, length as u64))
}

/// How many records a run has written at least. Earlier versions did not count them.
fn fewest_records(run: &Run) -> u64 {
    let causes = run
        .campaign
        .as_ref()
        .map(|it| it.statistics.causes.len() as u64);
    run.records.or(causes).unwrap_or(0)
}

/// Reads a result folder, finished or not.
pub fn read(folder: impl AsRef<Path>) -> Result<Results, StoreError> {
    let folder = folder.as_ref();
    let run = read_run(folder)?.ok_or_else(|| StoreError::NotResults(folder.to_owned()))?;
    Ok(Results {
        entries: read_entries(folder, &run)?.0,
        run,
        folder: folder.to_owned(),
    })
}

/// The one process that writes to a result folder.
#[derive(Debug)]
pub struct Writer {
    folder: PathBuf,
    /// Locked for as long as it is open.
    records: File,
    count: AtomicU64,
}

impl Writer {
    /// Opens `folder` for `run`, and gives what it then holds.
    ///
    /// The same campaign is taken up where it stopped, and any other campaign is an error. Other
    /// results are replaced, but not by a campaign, and those of `triage` only by its own.
    pub fn open(folder: impl AsRef<Path>, run: Run) -> Result<(Self, Results), StoreError> {
        let folder = folder.as_ref().to_owned();
        if folder.is_file() {
            return Err(StoreError::NotFolder(folder));
        }
        fs::create_dir_all(&folder).map_err(at(&folder))?;
        let path = folder.join(RECORDS);
        let records = File::options().create(true).append(true).open(&path);
        let records = records.map_err(at(&path))?;
        // Some cluster file systems have no locks, and there the folder is used without one.
        if flock(&records, FlockOperation::NonBlockingLockExclusive)
            == Err(rustix::io::Errno::WOULDBLOCK)
        {
            return Err(StoreError::Busy(folder));
        }
        let earlier = read_run(&folder)?;
        let command = earlier.as_ref().map(|it| it.command.clone());
        let earlier = earlier.and_then(|it| Some((it.campaign.clone()?, it)));
        let is_kept = |command: &String| {
            *command != run.command && (run.campaign.is_some() || command == "triage")
        };
        if let Some(command) = command.filter(is_kept) {
            return Err(StoreError::OtherCommand {
                path: folder,
                command,
            });
        }
        let (run, (entries, length)) = match earlier {
            None => (run, (Vec::new(), 0)),
            Some((earlier, stored)) => {
                let wanted = run.campaign.as_ref();
                let difference = wanted.map_or(Some("findings that would be lost"), |it| {
                    it.difference(&earlier)
                });
                if let Some(difference) = difference {
                    return Err(StoreError::Occupied {
                        path: folder,
                        difference,
                    });
                }
                let campaign = Some(earlier);
                (Run { campaign, ..run }, read_entries(&folder, &stored)?)
            }
        };
        records.set_len(length).map_err(at(&path))?;
        let writer = Writer {
            folder: folder.clone(),
            records,
            count: AtomicU64::new(entries.len() as u64),
        };
        writer.save(&run)?;
        Ok((
            writer,
            Results {
                folder,
                run,
                entries,
            },
        ))
    }

    /// Appends an entry. A finding is on the disk when this returns, and so may be reported.
    pub fn append(&self, entry: &Entry) -> Result<(), StoreError> {
        let write = || {
            let mut line = serde_json::to_vec(entry)?;
            line.push(b'\n');
            (&self.records).write_all(&line)?;
            self.count.fetch_add(1, Ordering::Relaxed);
            entry
                .finding
                .as_ref()
                .map_or(Ok(()), |_| self.records.sync_data())
        };
        write().map_err(at(&self.folder.join(RECORDS)))
    }

    /// Replaces the description of the run.
    pub fn save(&self, run: &Run) -> Result<(), StoreError> {
        // The records that it counts must outlast a crash, if it does.
        self.records
            .sync_data()
            .map_err(at(&self.folder.join(RECORDS)))?;
        let records = Some(self.count.load(Ordering::Relaxed));
        self.put_json(
            RUN,
            &Run {
                records,
                ..run.clone()
            },
        )
    }

    pub(crate) fn put_json(
        &self,
        name: &str,
        value: &impl serde::Serialize,
    ) -> Result<(), StoreError> {
        let json = serde_json::to_string_pretty(value).map_err(io::Error::from);
        self.put(name, &(json.map_err(at(&self.folder.join(name)))? + "\n"))
    }

    /// Writes a file that a crash of the machine may cost. There are too many to wait for the disk.
    pub(crate) fn put_lightly(&self, name: &str, text: &str) -> Result<(), StoreError> {
        let path = self.folder.join(name);
        let folder = fs::create_dir_all(path.parent().unwrap_or(&self.folder));
        folder
            .and_then(|()| fs::write(&path, text))
            .map_err(at(&path))
    }

    /// Copies a file into a folder of its own under `inputs/`, and gives its path there.
    pub fn keep(&self, file: &Path) -> Result<String, StoreError> {
        let bytes = fs::read(file).map_err(at(file))?;
        let own = format!("inputs/{}", &blake3::hash(&bytes).to_hex()[..12]);
        let name = format!(
            "{own}/{}",
            file.file_name().unwrap_or_default().to_string_lossy()
        );
        let path = self.folder.join(&name);
        let written =
            fs::create_dir_all(self.folder.join(own)).and_then(|()| fs::write(&path, bytes));
        written.map(|()| name).map_err(at(&path))
    }

    /// Removes a file, if it is there.
    pub(crate) fn remove(&self, name: &str) -> Result<(), StoreError> {
        let path = self.folder.join(name);
        match fs::remove_file(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.map_err(at(&path)),
        }
    }

    /// Writes a file at a path within the folder: all of it, or nothing.
    pub fn put(&self, name: &str, text: &str) -> Result<(), StoreError> {
        let path = self.folder.join(name);
        let partial = path.with_extension("partial");
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
            let mut file = File::create(&partial)?;
            file.write_all(text.as_bytes())?;
            file.sync_data()?;
            fs::rename(&partial, &path)
        };
        write().map_err(at(&path))
    }
}
