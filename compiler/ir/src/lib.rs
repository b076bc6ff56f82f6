//! LLVM IR and MIR for negzero: data, readers and printers.
