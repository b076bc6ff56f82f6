//! LLVM's assembler accepts what the compiler prints.

mod samples;

use std::io::Write;
use std::process::Command;

use negzero_backend::{Compiled, Options, compile, print_file};
use negzero_ir::Function;
use negzero_isa::{Listing, Target};
use samples::Machine;

/// Assembles and reads back the functions that compile, and gives a line for each of the others.
fn assemble(functions: &[Function], machine: &Machine) -> Vec<String> {
    let target = Target::new(machine.cpu).unwrap();
    let target = target.with_attributes(machine.attributes).unwrap();
    let (mut compiled, mut refused) = (Vec::new(), Vec::new());
    for function in functions {
        match compile(function, &target, &Options::default()) {
            Ok(code) => compiled.push(code),
            Err(refusal) => refused.push(format!("{}: {refusal}", function.name)),
        }
    }
    let text = print_file(&target, &compiled);
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    let output = Command::new("llvm-mc-22")
        .args(["-triple=amdgcn-amd-amdhsa", "-filetype=obj", "-o", "-"])
        .arg(format!("-mcpu={}", machine.cpu))
        .arg(format!("-mattr={}", machine.attributes))
        .arg(file.path())
        .output()
        .expect("llvm-mc-22 should be installed");
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && messages.is_empty(),
        "{} {}:\n{messages}",
        machine.cpu,
        machine.attributes
    );

    let listing = Listing::read(&text);
    for Compiled { program, .. } in &compiled {
        let read = listing.find(&program.name).unwrap();
        assert_eq!(read.to_string(), program.to_string());
        assert_eq!(read.descriptor, program.descriptor);
    }
    refused
}

#[test]
fn every_sample_assembles() {
    let functions = samples::own();
    for machine in samples::machines() {
        assert_eq!(assemble(&functions, &machine), [""; 0], "{}", machine.cpu);
    }
}

#[test]
#[ignore = "needs ../shared beside the checkout"]
fn nearly_all_of_llvms_core_tests_assemble() {
    let functions = samples::shared("llvm-tests/core");
    for machine in samples::machines() {
        let refused = assemble(&functions, &machine);
        println!(
            "{}: {} of {} refused",
            machine.cpu,
            refused.len(),
            functions.len()
        );
        assert!(
            refused.len() * 20 <= functions.len(),
            "{}: {refused:#?}",
            machine.cpu
        );
    }
}
