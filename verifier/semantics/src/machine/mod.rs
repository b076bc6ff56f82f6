//! A symbolic emulator for one active lane of an AMDGPU wave.

mod interface;

pub use interface::{
    Access, Ending, Environment, Exit, Location, RegisterAccess, Space, Step, Written,
};
