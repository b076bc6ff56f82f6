//! The sizes past which the readers refuse input.

/// The longest file, in bytes. A longer one is an error.
pub const MAX_FILE_BYTES: usize = 64 << 20;

/// How deep types and constants may nest. A function with deeper ones is unsupported.
pub const MAX_NESTING: u32 = 64;

/// The most lanes in a vector, and members in an aggregate value, nested ones included.
/// A function with a larger value is unsupported.
pub const MAX_ELEMENTS: u32 = 1024;

/// The widest integer. A function with a wider one is unsupported.
pub const MAX_INT_BITS: u32 = 4096;

/// The most blocks in a function. One with more is unsupported.
pub const MAX_BLOCKS: usize = 16_384;
