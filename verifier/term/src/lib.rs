//! Bit-vector and float terms for negzero, with their evaluators and SMT-LIB printer.
