//! The files that a report's commands need. They are copied into its folder, which can then travel.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use negzero_campaign::store::{Entry, Results};

use super::findings::has_only_findings;
use crate::inputs::LAUNCH;
use crate::text;

/// Where each file goes, and where it comes from.
#[derive(Default)]
pub struct Files(BTreeMap<PathBuf, PathBuf>);

/// Whether a folder holds a plain file at this path. A folder may come from anyone, and must not
/// bring other files into a report.
fn holds(folder: &Path, name: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().ok();
    name.components()
        .all(|it| matches!(it, Component::Normal(_)))
        && real(&folder.join(name))
            .zip(real(folder))
            .is_some_and(|(file, folder)| file.is_file() && file.starts_with(folder))
}

impl Files {
    /// Takes the files of the result folder with this number. Its entries then name the copies.
    pub fn add(&mut self, number: usize, results: &mut Results) {
        let (is_reduced, folder) = (has_only_findings(results), &results.folder);
        let place = |name: &Path| Path::new("files").join(number.to_string()).join(name);
        for entry in &mut results.entries {
            if is_reduced {
                let name = entry.record.origin.file.clone();
                entry.locate(folder);
                let files = &mut entry.evidence.get_or_insert_default().files;
                files.insert(entry.record.origin.file.clone(), name);
            }
            let Some(files) = entry.evidence.as_mut().map(|it| &mut it.files) else {
                continue;
            };
            if !files.values().all(|name| holds(folder, Path::new(name))) {
                files.clear();
            }
            for (word, name) in files {
                let mut names = vec![PathBuf::from(&*name)];
                // A launch has its buffers beside it.
                if let Some(parent) = Path::new(name)
                    .parent()
                    .filter(|_| word.starts_with(LAUNCH))
                {
                    let beside = fs::read_dir(folder.join(parent))
                        .into_iter()
                        .flatten()
                        .flatten();
                    names.extend(
                        beside
                            .map(|it| parent.join(it.file_name()))
                            .filter(|it| holds(folder, it)),
                    );
                }
                self.0
                    .extend(names.iter().map(|it| (place(it), folder.join(it))));
                *name = place(&names[0]).display().to_string();
            }
        }
    }

    pub fn copy_into(&self, folder: &Path) -> io::Result<()> {
        self.0.iter().try_for_each(|(to, from)| {
            let to = folder.join(to);
            fs::create_dir_all(to.parent().unwrap_or(folder))?;
            fs::write(to, fs::read(from)?)
        })
    }
}

/// The command that makes an entry's check again, from the directory of its run.
pub fn command(entry: &Entry) -> Option<String> {
    let own = entry.evidence.as_ref().and_then(|it| it.command.clone());
    own.or(entry.finding.as_ref().map(|it| it.command.clone()))
}

/// The same from the report's folder, if that has its files.
pub fn local_command(entry: &Entry) -> Option<String> {
    let files = Some(&entry.evidence.as_ref()?.files).filter(|it| !it.is_empty())?;
    let local = |word: String| match files.get(&word) {
        Some(copy) if word.starts_with(LAUNCH) => format!("{LAUNCH}{copy}"),
        Some(copy) => copy.clone(),
        None => word,
    };
    text::shell(shlex::split(&command(entry)?)?.into_iter().map(local)).ok()
}
