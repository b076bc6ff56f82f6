//! The calling convention, which joins the IR to the machine code.
//!
//! The IR's arguments go into the machine's registers and memory, the code runs, and its results
//! are read back from where the convention puts them. Whatever the convention leaves undefined is
//! an unknown input, so code that depends on it is not proved.

mod accesses;
mod calls;
mod code;
mod compare;
mod descriptor;
mod entry;
mod environment;
mod events;
mod ports;
mod stack;
mod values;

pub(crate) use code::Code;
pub(crate) use compare::Boundary;
