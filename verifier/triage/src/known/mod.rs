//! Lists of known bugs, and the matching of new failures against them.
//!
//! An entry holds a reproducer and not a [`Cause`](crate::Cause), so that causes can change without
//! invalidating anyone's list. Each run compiles the reproducers again, and works out their causes.

mod list;
mod matcher;
mod outcome;

pub use list::{Entry, List, Status};
pub use matcher::{Matcher, Update};
pub use outcome::KnownBug;
