//! Processors, their features, and the parts of a triple that change the code.

mod feature;
mod options;
mod processors;

pub use feature::Feature;
pub use options::{DEFAULT_TRIPLE, Os, Target, TargetError};
pub use processors::{Generation, Processor, Version};
