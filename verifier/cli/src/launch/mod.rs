//! The options about launches, which several commands share.

mod ran;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use negzero_check::{Check, LaunchFile, Record, TritonKernel, save_launch};
use negzero_ir::CallingConv;

use crate::text;
pub use ran::Ran;

#[derive(Args, Debug)]
#[command(next_help_heading = "Kernels")]
pub struct LaunchOptions {
    /// The grid, scalars and buffers of a kernel, as JSON; the answer is about this launch
    #[arg(long, value_name = "FILE")]
    pub launch: Option<PathBuf>,
}

impl LaunchOptions {
    /// As it stood on the command line.
    pub fn words(&self) -> Vec<String> {
        Vec::from_iter(
            self.launch
                .iter()
                .map(|it| format!("--launch={}", it.display())),
        )
    }

    /// With a launch, keeps the checks of its kernel and gives it to them. `function` is what
    /// `--function` names, if it names one.
    pub fn apply(
        &self,
        mut checks: Vec<Check>,
        function: Option<&str>,
        source: &Path,
    ) -> Result<Vec<Check>> {
        let Some(path) = &self.launch else {
            return Ok(checks);
        };
        let mut file = LaunchFile::read(path)?;
        if let Some(triton) = TritonKernel::at(source)? {
            file = file.with_defaults(triton.items, triton.dynamic_lds);
        }
        let function = function.map(|it| it.trim_start_matches('@'));
        if let (Some(ours), Some(theirs)) = (function, file.function()) {
            ensure!(
                ours == theirs,
                "{} is a launch of @{theirs}, not of @{ours}",
                path.display()
            );
        }
        let wanted = function.or(file.function());
        checks.retain(|check| match wanted {
            Some(name) => check.origin.function == name,
            None => check.is_kernel(),
        });
        let name = wanted.map(|it| format!(" @{it}")).unwrap_or_default();
        ensure!(
            !checks.is_empty(),
            "{} defines no kernel{name}",
            source.display()
        );
        ensure!(
            crate::options::is_one_function(&checks),
            "{} defines several kernels; name one as the launch's `function`",
            source.display()
        );
        checks
            .iter_mut()
            .try_for_each(|check| check.set_launch(&file))?;
        Ok(checks)
    }
}

/// A folder for one launch, under `parent` or under the system's temporary one.
pub fn new_folder(parent: Option<&Path>) -> Result<PathBuf> {
    let parent = parent.map_or_else(std::env::temp_dir, Path::to_owned);
    std::fs::create_dir_all(&parent)?;
    Ok(tempfile::Builder::new()
        .prefix("launch-")
        .tempdir_in(parent)?
        .keep())
}

/// Writes the launch that shows a record's failure into a [`new_folder`], and notes the path in the record.
pub fn save_failure(check: &Check, record: &mut Record, parent: Option<&Path>) -> Result<()> {
    let kernel = check
        .function()
        .filter(|it| it.calling_conv == CallingConv::Kernel);
    let Some((report, function)) = record.launch.as_mut().zip(kernel) else {
        return Ok(());
    };
    let Some(launch) = &report.shown else {
        return Ok(());
    };
    let save = || -> Result<PathBuf> { Ok(save_launch(&new_folder(parent)?, function, launch)?) };
    match save().context("cannot write the launch that shows the failure") {
        Ok(path) => report.file = Some(path.display().to_string()),
        Err(error) if parent.is_some() => return Err(error),
        // The verdict is worth more than a temporary file.
        Err(error) => text::warn(&format_args!("{error:#}")),
    }
    Ok(())
}
