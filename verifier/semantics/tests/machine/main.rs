//! The emulator, held against hardware test vectors, LLVM's assembler and the manuals.

mod assembler;
mod harness;
mod vectors;
