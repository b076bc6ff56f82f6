//! A folder of Triton's cache, which holds one kernel's IR, code and options.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{Error, Input};

#[derive(Deserialize)]
struct Target {
    backend: String,
    arch: serde_json::Value,
    warp_size: u32,
}

#[derive(Deserialize)]
struct Options {
    target: Target,
    num_warps: u32,
    #[serde(default)]
    shared: u32,
    enable_fp_fusion: bool,
}

/// What Triton has stored of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TritonKernel {
    /// The `.llir` file.
    pub ir: PathBuf,
    /// The `.amdgcn` file.
    pub code: PathBuf,
    /// The processor.
    pub cpu: String,
    /// The work-items of a group.
    pub items: u32,
    /// The bytes of LDS that a launch must add.
    pub dynamic_lds: u32,
    /// Whether Triton lets every multiplication fuse. It marks them so after it has stored the IR.
    pub fuses: bool,
}

impl TritonKernel {
    /// Whether a file starts as the IR that Triton stores does.
    pub fn is_ir(path: &Path) -> bool {
        let is_tritons = |it: Input| it.text.contains("source_filename = \"LLVMDialectModule\"");
        path.is_file() && Input::read(path, None).is_ok_and(is_tritons)
    }

    /// The kernel in a cache folder, or the one whose `.llir` file this is, if its `.json` lies beside it.
    ///
    /// # Errors
    /// If a folder does not hold one kernel for an AMD GPU.
    pub fn at(path: &Path) -> Result<Option<TritonKernel>, Error> {
        let unusable = |cause: &str| Error::Unusable {
            file: path.display().to_string(),
            cause: cause.to_owned(),
        };
        let is_ir = |path: &Path| path.extension().is_some_and(|it| it == "llir");
        let ir = match path.read_dir() {
            Ok(entries) => {
                match &Vec::from_iter(entries.flatten().map(|it| it.path()).filter(|it| is_ir(it)))
                    [..]
                {
                    [only] => only.clone(),
                    [] => {
                        return Err(unusable(
                            "this is a folder that holds no kernel; name one kernel's in Triton's cache, one with what `--save-temps` leaves for one GPU, or a file",
                        ));
                    }
                    _ => return Err(unusable("this folder has several .llir files; name one")),
                }
            }
            Err(_) if is_ir(path) && path.with_extension("json").is_file() => path.to_owned(),
            Err(_) => return Ok(None),
        };
        let json = Input::read(&ir.with_extension("json"), None)?;
        let options: Options = serde_json::from_str(&json.text)
            .map_err(|error| json.unusable(format!("these are not Triton's options: {error}")))?;
        let Some(cpu) = options
            .target
            .arch
            .as_str()
            .filter(|_| options.target.backend == "hip")
        else {
            return Err(unusable("this kernel is not for an AMD GPU"));
        };
        Ok(Some(TritonKernel {
            code: ir.with_extension("amdgcn"),
            cpu: cpu.to_owned(),
            items: options.num_warps.saturating_mul(options.target.warp_size),
            dynamic_lds: options.shared,
            fuses: options.enable_fp_fusion,
            ir,
        }))
    }
}
