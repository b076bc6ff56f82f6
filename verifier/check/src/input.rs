//! Files as users give them, and what can be wrong with them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use negzero_ir::{ParseError, limits};
use negzero_isa::TargetError;
use negzero_llvm::{Tool, ToolError, Toolchain};

use crate::source::Source;

/// The comment with which clang starts each target's part of a file, less its `;` or `#`.
const BUNDLE_START: &str = " __CLANG_OFFLOAD_BUNDLE____START__ ";

/// What keeps a whole file from being checked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file cannot be read.
    #[error("{file}: {cause}")]
    Io {
        /// The file's name.
        file: String,
        /// What the system said.
        cause: io::Error,
    },
    /// The file is neither IR nor MIR.
    #[error("{file}:{cause}")]
    Parse {
        /// The file's name.
        file: String,
        /// The place and the cause.
        cause: ParseError,
    },
    /// The file is of the wrong kind, past a limit, or for another target.
    #[error("{file}: {cause}")]
    Unusable {
        /// The file's name.
        file: String,
        /// The cause, and where there is one, the fix.
        cause: String,
    },
    /// The processor or the triple is not modelled.
    #[error(transparent)]
    Target(#[from] TargetError),
    /// A tool of LLVM cannot be used.
    #[error(transparent)]
    Tool(#[from] ToolError),
}

/// The text of a file, and the name that records give it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Input {
    /// The name, which need not be a path.
    pub name: String,
    /// The text, with `\n` at the end of each line.
    pub text: String,
}

impl Input {
    /// Text that is in memory. It may have a byte-order mark, and any system's line ends.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let mut text: String = text.into();
        if text.starts_with('\u{feff}') || text.contains('\r') {
            let unmarked = text.trim_start_matches('\u{feff}');
            text = unmarked.replace("\r\n", "\n").replace('\r', "\n");
        }
        Input {
            name: name.into(),
            text,
        }
    }

    /// Reads a file, or standard input for `-`. Bitcode goes through the `llvm-dis` of
    /// `toolchain`, or of the newest LLVM on `PATH`. Of a file in which clang has bundled the
    /// host's code with a GPU's, only the GPU's is kept.
    pub fn read(path: &Path, toolchain: Option<&Toolchain>) -> Result<Self, Error> {
        Self::read_with(path, |bytes| text_of(bytes, toolchain))
    }

    /// The same for machine code. A code object, such as an `.hsaco`, goes through `llvm-objdump`.
    pub fn read_code(path: &Path, toolchain: Option<&Toolchain>) -> Result<Self, Error> {
        Self::read_with(path, |bytes| match bytes.starts_with(b"\x7fELF") {
            true => listing_of(bytes, toolchain),
            false => text_of(bytes, toolchain),
        })
    }

    fn read_with(
        path: &Path,
        text_of: impl FnOnce(&[u8]) -> Result<String, String>,
    ) -> Result<Self, Error> {
        let (mut bytes, limit) = (Vec::new(), limits::MAX_FILE_BYTES as u64 + 1);
        let (file, read) = if path == Path::new("-") {
            let read = io::stdin().take(limit).read_to_end(&mut bytes);
            ("<stdin>".to_owned(), read)
        } else {
            let read = File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes));
            (path.display().to_string(), read)
        };
        if let Err(cause) = read {
            return Err(Error::Io { file, cause });
        }
        match text_of(&bytes).and_then(|text| gpu_part(Input::new(&file, text))) {
            Ok(input) => Ok(input),
            Err(cause) => Err(Error::Unusable { file, cause }),
        }
    }

    pub(crate) fn unusable(&self, cause: impl ToString) -> Error {
        Error::Unusable {
            file: self.name.clone(),
            cause: cause.to_string(),
        }
    }

    /// The functions, as this major version of LLVM reads them.
    pub(crate) fn parse(&self, llvm: Option<u32>) -> Result<Source, Error> {
        Source::parse(&self.text, llvm).map_err(|cause| {
            let mut lines = self.text.lines().map(str::trim_start);
            if lines.any(|line| {
                ["s_endpgm", "s_setpc_b64", "s_set_pc_i64"]
                    .iter()
                    .any(|end| line.starts_with(end))
            }) {
                return self.unusable("this is assembly; name its IR, and give this with --asm");
            }
            Error::Parse {
                file: self.name.clone(),
                cause,
            }
        })
    }
}

/// The code of a code object, and then its constants and its kernels' descriptors.
fn listing_of(object: &[u8], toolchain: Option<&Toolchain>) -> Result<String, String> {
    const AMDGPU: [u8; 2] = [0xe0, 0];
    if object.get(18..20) != Some(&AMDGPU) {
        return Err("this object is not for an AMD GPU; give the .hsaco, or the device's .out of --save-temps".to_owned());
    } else if object.len() > limits::MAX_FILE_BYTES {
        return Err(limits::excess(object).unwrap_or_default());
    }
    let dump = || {
        let toolchain = toolchain.cloned().map_or_else(Toolchain::newest, Ok)?;
        let code = toolchain.run(Tool::ObjectDump, &["-d", "-"], object)?;
        let data = toolchain.run(
            Tool::ObjectDump,
            &["-D", "-s", "--section=.rodata", "-"],
            object,
        )?;
        Ok(code + &data)
    };
    dump().map_err(|error: ToolError| {
        format!("this is a code object, which needs llvm-objdump: {error}")
    })
}

fn text_of(bytes: &[u8], toolchain: Option<&Toolchain>) -> Result<String, String> {
    if let Some(excess) = limits::excess(bytes) {
        return Err(excess);
    }
    let refusal = match bytes {
        [b'B', b'C', 0xc0, 0xde, ..] => {
            let toolchain = toolchain.cloned().map_or_else(Toolchain::newest, Ok);
            let text = toolchain.and_then(|it| it.run(Tool::Disassembler, &["-o", "-"], bytes));
            return text.map_err(|error| format!("this is bitcode, which needs llvm-dis: {error}"));
        }
        [0x7f, b'E', b'L', b'F', ..] => {
            "this is an object file; name its IR, and give this with --asm"
        }
        _ if bytes.starts_with(b"__CLANG_OFFLOAD_BUNDLE__") || bytes.starts_with(b"CCOB") => {
            "this is a bundle of code objects; take one out with `clang-offload-bundler --unbundle`"
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "this is UTF-16; save it as UTF-8",
        _ if bytes.contains(&0) => "this is not UTF-8 text: it holds a null byte",
        _ => return Ok(String::from_utf8_lossy(bytes).into_owned()),
    };
    Err(refusal.to_owned())
}

/// A bundle with all but its AMDGPU part blanked, so that lines keep their numbers.
fn gpu_part(mut input: Input) -> Result<Input, String> {
    fn target_of(line: &str) -> Option<&str> {
        line.strip_prefix([';', '#'])?.strip_prefix(BUNDLE_START)
    }
    if !input.text.contains(BUNDLE_START) {
        return Ok(input);
    }
    let is_gpu = |target: &&str| target.contains("-amdgcn-") || target.contains("-amdgpu");
    let mut gpus = input.text.lines().filter_map(target_of).filter(is_gpu);
    if let (Some(first), Some(second)) = (gpus.next(), gpus.next()) {
        return Err(format!(
            "this bundles {first} with {second}; give clang one --offload-arch"
        ));
    }
    let mut keeps = true;
    let lines = input.text.lines().flat_map(|line| {
        keeps = target_of(line).as_ref().map_or(keeps, is_gpu);
        [if keeps { line } else { "" }, "\n"]
    });
    input.text = lines.collect();
    Ok(input)
}
