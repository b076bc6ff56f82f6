//! Cases that are kept to be mutated, by `negzero fuzz` and by the cargo-fuzz targets alike.
//!
//! Each is a `.ll` file under a comment that names its configuration. It holds the function itself
//! and none of the generator's choices, so it means the same whatever becomes of the generator.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use negzero_check::Input;
use negzero_ir::{Function, parse_module};

use crate::store::Configuration;

const HEADING: &str = "; negzero case for ";

/// The folder in a campaign's results that holds its corpus.
pub const FOLDER: &str = "corpus";

/// A function, and how it is compiled.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StoredCase {
    pub configuration: Configuration,
    pub function: Function,
}

/// Why some text is no [`StoredCase`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NotACase {
    #[error("it does not start with `{HEADING}CPU`")]
    NoHeading,
    #[error("{0}")]
    Damaged(String),
}

impl StoredCase {
    pub fn new(configuration: Configuration, mut function: Function) -> Self {
        function.name = "case".to_owned();
        StoredCase {
            configuration,
            function,
        }
    }

    /// Reads what [`Display`](fmt::Display) prints.
    pub fn parse(text: &str) -> Result<Self, NotACase> {
        let text = text.trim_start_matches('\u{feff}');
        let heading = text.lines().next().and_then(|it| it.strip_prefix(HEADING));
        let damaged = |cause: &dyn fmt::Display| NotACase::Damaged(cause.to_string());
        let words = shlex::split(heading.ok_or(NotACase::NoHeading)?).unwrap_or_default();
        let (cpu, flags) = words
            .split_first()
            .ok_or_else(|| damaged(&"its first line names no processor"))?;
        let definitions = parse_module(text).map_err(|it| damaged(&it))?.functions;
        let [definition] = <[_; 1]>::try_from(definitions)
            .map_err(|_| damaged(&"it does not define exactly one function"))?;
        let configuration = Configuration {
            cpu: cpu.clone(),
            flags: flags.to_vec(),
        };
        Ok(Self::new(
            configuration,
            definition.function.map_err(|it| damaged(&it))?,
        ))
    }

    /// A name for its file, which equal cases share.
    pub(crate) fn file_name(&self) -> String {
        format!(
            "{}.ll",
            &blake3::hash(self.to_string().as_bytes()).to_hex()[..20]
        )
    }
}

impl fmt::Display for StoredCase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Configuration { cpu, flags } = &self.configuration;
        let words = [cpu].into_iter().chain(flags).map(String::as_str);
        let words = shlex::Quoter::new()
            .allow_nul(true)
            .join(words)
            .unwrap_or_default();
        write!(f, "{HEADING}{words}\n{}", self.function)
    }
}

/// What a folder holds.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Contents {
    /// In the order of their files' names.
    pub cases: Vec<StoredCase>,
    /// Each other file, and why it is no case.
    pub others: Vec<(PathBuf, String)>,
}

/// Reads a corpus, or that of a result folder. One from before campaigns kept any has no cases.
pub fn read(folder: &Path) -> io::Result<Contents> {
    let (mut contents, own) = (Contents::default(), folder.join(FOLDER));
    let folder = match folder.join("run.json").is_file() {
        true if !own.is_dir() => return Ok(contents),
        true => &own,
        false => folder,
    };
    let paths = folder.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut paths: Vec<PathBuf> = paths.collect::<io::Result<_>>()?;
    paths.sort();
    for path in paths {
        let input = Input::read(&path, None).map_err(|it| it.to_string());
        match input.and_then(|it| StoredCase::parse(&it.text).map_err(|it| it.to_string())) {
            Ok(case) => contents.cases.push(case),
            Err(cause) => contents.others.push((path, cause)),
        }
    }
    Ok(contents)
}
