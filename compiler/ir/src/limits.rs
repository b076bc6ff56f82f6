//! The sizes past which the readers refuse input.

/// The longest file, in bytes. A longer one is an error.
pub const MAX_FILE_BYTES: usize = 64 << 20;

/// The most lines in a file. One with more is an error.
const MAX_LINES: usize = 2_000_000;

/// The most tokens in a file of IR. One with more is an error.
pub(crate) const MAX_TOKENS: usize = 8_000_000;

/// How many elements a file's named types, attribute groups, metadata and short forms of constants
/// may expand to. The functions that would need more are unsupported.
pub(crate) const MAX_EXPANSION: usize = 8_000_000;

/// How deep types and constants may nest. A function with deeper ones is unsupported.
pub(crate) const MAX_NESTING: u32 = 64;

/// The most lanes in a vector, and members in an aggregate value, nested ones included.
/// A function with a larger value is unsupported.
pub(crate) const MAX_ELEMENTS: u32 = 1024;

/// The widest integer. A function with a wider one is unsupported.
pub(crate) const MAX_INT_BITS: u32 = 4096;

/// The most blocks in a function. One with more is unsupported.
pub(crate) const MAX_BLOCKS: usize = 16_384;

/// How deep calls into bodies may nest. A call that leads deeper is unsupported.
pub(crate) const MAX_CALL_DEPTH: u32 = 16;

/// The most scalars in all of a function's parameters. One with more is unsupported.
pub(crate) const MAX_PARAMETER_SCALARS: usize = 8192;

/// The most instructions in a function, each counted once for every scalar of its result.
/// One with more is unsupported.
pub(crate) const MAX_OPERATIONS: usize = 100_000;

/// Why a file is too large to be read at all, if it is.
pub fn excess(file: &[u8]) -> Option<String> {
    if file.len() > MAX_FILE_BYTES {
        let mebibytes = MAX_FILE_BYTES >> 20;
        return Some(format!("the file is larger than {mebibytes} MiB"));
    }
    let lines = || file.iter().filter(|&&byte| byte == b'\n').count();
    (file.len() > MAX_LINES && lines() > MAX_LINES)
        .then(|| format!("the file has more than {MAX_LINES} lines"))
}
