//! The code under test, with the conventions that it follows.

use negzero_isa::convention::Layout;
use negzero_isa::{Abi, Program, Target};

/// The machine's side of a check.
#[derive(Clone, Copy)]
pub(crate) struct Code<'a> {
    pub program: &'a Program,
    pub target: &'a Target,
    pub abi: &'a Abi,
    pub layout: &'a Layout,
    /// Whether the compiler's version is not known, so that `abi` was inferred.
    pub is_inferred: bool,
}
