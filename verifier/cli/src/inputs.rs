//! Copies of the files that failing checks read, so that a result folder can show them anywhere.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use negzero_campaign::store::Writer;
use negzero_check::Record;

/// The one option that names an input in the same word.
pub const LAUNCH: &str = "--launch=";

/// Where the result folder has each file that has been copied.
#[derive(Default)]
pub struct Inputs(BTreeMap<String, String>);

impl Inputs {
    /// Copies the files among a check's `arguments`, and gives the path of each word's copy.
    pub fn keep(
        &mut self,
        folder: &Writer,
        arguments: &[String],
        record: &Record,
    ) -> Result<BTreeMap<String, String>> {
        let own = Vec::from_iter(arguments.iter().take_while(|it| *it != "--"));
        let mut files = BTreeMap::new();
        for (at, &word) in own.iter().enumerate() {
            let option = at
                .checked_sub(1)
                .map(|before| own[before])
                .filter(|it| it.starts_with("--") && !it.contains('='));
            let path = word.strip_prefix(LAUNCH).unwrap_or(word);
            // The launch that shows a failure is in the folder already, with its buffers.
            let shown = record
                .launch
                .as_ref()
                .and_then(|it| it.file.as_ref())
                .filter(|_| word.starts_with(LAUNCH));
            if let Some(at) = shown.and_then(|it| it.rfind("launches/")) {
                files.extend(shown.map(|it| (word.clone(), it[at..].to_owned())));
            } else if option.is_none_or(|it| it == "--asm") && Path::new(path).is_file() {
                if !self.0.contains_key(path) {
                    self.0
                        .insert(path.to_owned(), folder.keep(Path::new(path))?);
                }
                files.insert(word.clone(), self.0[path].clone());
            }
        }
        Ok(files)
    }
}
