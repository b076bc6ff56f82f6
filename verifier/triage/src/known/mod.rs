//! Lists of known bugs, and the matching of new failures against them.
//!
//! An entry holds a reproducer, and the [`Evidence`] of how it failed when it was listed. A failure
//! is known only if it shows the same. The compiler under test is never asked what an entry with
//! evidence stands for, or a new bug that breaks the reproducer would write itself into the list.

mod evidence;
mod list;
mod listed;
mod matcher;
mod outcome;

pub use evidence::Evidence;
pub use list::{Entry, List, Status};
pub use matcher::{Match, Matcher, Update};
pub use outcome::KnownBug;
