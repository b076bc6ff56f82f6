//! What the comments at the top of a reproducer say.

use anyhow::{Context, Result};
use negzero_check::Flags;

/// The lines of a header that are read.
pub struct Header {
    pub cpu: String,
    pub flags: Flags,
    /// The compiler that it was found with, such as `llc 22.1.8`.
    pub compiler: Option<String>,
    /// `NOTE:` What goes wrong.
    pub note: String,
    /// `DOUBT:` Why a maintainer might not call it a bug.
    pub doubt: String,
    /// `UPSTREAM:` The address of a report, and perhaps a remark.
    pub upstream: String,
    /// `TWIN:` The name, without `.ll`, of the same bug in the other selector or in another folder.
    pub twin: String,
}

impl Header {
    /// Of its command only the processor and the arguments of `llc` count. A file may come from
    /// anyone, so it does not choose the program that is run.
    pub fn read(text: &str) -> Result<Header> {
        // Text that is pasted from a page may have no-break spaces.
        let text = text.replace('\u{a0}', " ");
        let comments = text
            .lines()
            .map(str::trim)
            .take_while(|it| it.is_empty() || it.starts_with(';'));
        let comments = Vec::from_iter(comments.map(|it| it.trim_start_matches([';', ' ', '\t'])));
        let field = |key: &str| {
            Vec::from_iter(
                comments
                    .iter()
                    .filter_map(|it| Some(it.strip_prefix(key)?.trim())),
            )
            .join(" ")
        };
        let command = comments.iter().find(|it| it.starts_with("negzero check "));
        let words = command
            .and_then(|it| shlex::split(it))
            .context("no comment at its top holds its `negzero check` command")?;
        let (own, arguments) = words.split_at(
            words
                .iter()
                .position(|it| it == "--")
                .unwrap_or(words.len()),
        );
        let own = Vec::from_iter(own.iter().flat_map(|it| it.splitn(2, '=')));
        let cpu = own
            .windows(2)
            .find(|it| it[0] == "--mcpu")
            .context("its command has no --mcpu")?[1];
        let flags = Flags::new(arguments.get(1..).unwrap_or_default())?;
        flags.check_harmless()?;
        let compiler = comments.iter().find_map(|it| {
            it.strip_prefix("miscompile with ")
                .or(it.strip_prefix("error with "))
        });
        Ok(Header {
            cpu: cpu.to_owned(),
            flags,
            compiler: compiler
                .and_then(|it| it.split(':').next())
                .map(str::to_owned),
            note: field("NOTE:"),
            doubt: field("DOUBT:"),
            upstream: field("UPSTREAM:"),
            twin: field("TWIN:"),
        })
    }
}
