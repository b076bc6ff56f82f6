//! The emulator, held against hardware test vectors, LLVM's assembler and the manuals.

mod assembler;
mod control;
mod division;
mod floats;
mod harness;
mod integers;
mod memory;
mod operands;
mod vectors;
