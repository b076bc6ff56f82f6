//! Keeps verdicts from one run to the next.
//!
//! An entry is a file named after a digest of all that its verdict depends on: the program that
//! decided it, the settings, both sides and the launch. It starts with a digest of its name and its
//! contents, so one that is damaged or misplaced is passed over.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use blake3::{Hash, Hasher};
use negzero_prove::Replay;
use negzero_term::work;
use serde::{Deserialize, Serialize};

use crate::schedule::is_shareable;
use crate::{Check, Origin, Record, Settings, Sides, Verdict};

/// A folder of verdicts. Several runs may use it at once.
#[derive(Debug)]
pub struct Cache {
    /// Each build has a folder of its own.
    folder: PathBuf,
    build: Hash,
}

/// A record, with the parts that its JSON leaves out.
#[derive(Serialize, Deserialize)]
struct Entry {
    record: Record,
    replay: Option<Replay>,
    unjudged: Option<Box<Replay>>,
}

impl Entry {
    fn read(json: &[u8]) -> Option<Record> {
        let entry: Entry = serde_json::from_slice(json).ok()?;
        Some(Record {
            replay: entry.replay,
            unjudged_replay: entry.unjudged,
            ..entry.record
        })
    }
}

fn seal(key: Hash, json: &[u8]) -> String {
    format!(
        "{}\n",
        Hasher::new_keyed(key.as_bytes()).update(json).finalize()
    )
}

/// Whether a record says something about the machine or the moment, and not only about the check.
fn is_passing(record: &Record) -> bool {
    let causes = [
        "timeout of",
        "time limit",
        "memory limit",
        "the solver failed",
    ];
    record.verdict == Verdict::Error
        || work::is_late()
        || record
            .reason
            .iter()
            .any(|reason| causes.iter().any(|it| reason.contains(it)))
}

impl Cache {
    /// Opens `folder`, which is made if need be, for the program that is running.
    ///
    /// # Errors
    /// If the folder cannot be written, or the program's own file cannot be read.
    pub fn open(folder: &Path) -> io::Result<Cache> {
        let program = fs::File::open(std::env::current_exe()?)?;
        let build = Hasher::new().update_reader(program)?.finalize();
        let folder = folder.join(&build.to_hex()[..16]);
        fs::create_dir_all(&folder)?;
        tempfile::tempfile_in(&folder)?;
        Ok(Cache { folder, build })
    }

    fn key(&self, settings: &str, sides: &Sides, check: &Check) -> Hash {
        let question = format!("{settings}\n{sides:?}\n{:?}", check.launch);
        blake3::keyed_hash(self.build.as_bytes(), question.as_bytes())
    }

    fn path(&self, key: Hash) -> PathBuf {
        self.folder.join(key.to_hex().as_str())
    }

    fn get(&self, key: Hash) -> Option<Record> {
        let bytes = fs::read(self.path(key)).ok()?;
        let (stored, json) = bytes.split_at_checked(2 * blake3::OUT_LEN + 1)?;
        (stored == seal(key, json).as_bytes()).then(|| Entry::read(json))?
    }

    /// A record that cannot be stored is only decided again.
    fn put(&self, key: Hash, record: &Record) -> Option<()> {
        // The contents of a failing launch are not stored, and its record is no use without them.
        (record.launch.iter().all(|it| it.shown.is_none())).then_some(())?;
        let record = Record {
            origin: Origin::default(),
            ..record.clone()
        };
        let entry = Entry {
            replay: record.replay.clone(),
            unjudged: record.unjudged_replay.clone(),
            record,
        };
        let json = serde_json::to_vec(&entry).ok()?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder).ok()?;
        file.write_all(&[seal(key, &json).as_bytes(), &json].concat())
            .ok()?;
        file.persist(self.path(key)).ok().map(drop)
    }

    /// The stored record of `check`, or else that of `decide`, which is then stored.
    pub(crate) fn get_or(
        &self,
        check: &Check,
        settings: &Settings,
        decide: impl FnOnce() -> Record,
    ) -> Record {
        let (Some(sides), Some(settings)) = (check.sides(), settings.identity()) else {
            return decide();
        };
        let start = Instant::now();
        // A record that names no line outlasts edits elsewhere in its file.
        let anywhere = self.key(&format!("anywhere {settings}"), &sides.normalized(), check);
        let here = std::cell::LazyCell::new(|| self.key(&settings, sides, check));
        if let Some(record) = self.get(anywhere).or_else(|| self.get(*here)) {
            return Record {
                origin: check.origin.clone(),
                millis: start.elapsed().as_millis() as u64,
                ..record
            };
        }
        let record = decide();
        if !is_passing(&record) {
            self.put(
                if is_shareable(&record) {
                    anywhere
                } else {
                    *here
                },
                &record,
            );
        }
        record
    }
}
