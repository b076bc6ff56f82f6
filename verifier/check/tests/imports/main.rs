//! No modules of the prover, the semantics or triage import each other in a circle.
//!
//! The rule holds at each level of the module tree, among siblings. A module stands for all that
//! is inside it, and the items of the parent's own file are one more sibling. A path counts
//! towards the module that defines the item, through any re-exports. Test code is left out.

mod modules;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use modules::Crate;

/// The siblings that each sibling uses, with one use as an example.
type Graph = BTreeMap<String, BTreeMap<String, String>>;

/// A description of each use that lies on a circle.
fn circular_uses(modules: &Crate) -> Vec<String> {
    let mut levels: BTreeMap<&[String], Graph> = BTreeMap::new();
    for (user, path, definer) in modules.uses() {
        let depth = user.iter().zip(definer).take_while(|(a, b)| a == b).count();
        let sibling = |module: &[String]| match module.get(depth) {
            Some(_) => module[..=depth].join("::"),
            None => format!("{} itself", module.join("::")),
        };
        if user != definer {
            let graph = levels.entry(&user[..depth]).or_default();
            let example = format!("`{}` in {}", path.join("::"), user.join("::"));
            let used = graph.entry(sibling(user)).or_default();
            used.entry(sibling(definer)).or_insert(example);
        }
    }
    let mut circular = Vec::new();
    for graph in levels.values() {
        for (from, used) in graph {
            let back = used.iter().filter(|(to, _)| reaches(graph, to, from));
            circular.extend(back.map(|(to, example)| format!("{from} -> {to}: {example}")));
        }
    }
    circular
}

fn reaches(graph: &Graph, start: &String, end: &String) -> bool {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(node) = pending.pop() {
        if seen.insert(node) {
            pending.extend(graph.get(node).into_iter().flat_map(BTreeMap::keys));
        }
    }
    seen.contains(end)
}

fn assert_no_circle(name: &str) {
    let verifier = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let modules = Crate::read(&verifier.join(name).join("src"));
    assert!(modules.uses().count() > 0, "{name} has no imports");
    let circular = circular_uses(&modules).join("\n");
    assert!(circular.is_empty(), "circles in {name}:\n{circular}");
}

#[test]
fn prove_has_no_circle() {
    assert_no_circle("prove");
}

#[test]
fn semantics_has_no_circle() {
    assert_no_circle("semantics");
}

#[test]
fn triage_has_no_circle() {
    assert_no_circle("triage");
}

#[test]
fn made_up_circles_are_found() {
    for (source, uses) in [
        // Three siblings, by an import, an expression and a macro's argument.
        (
            "mod a { use crate::b::{g as h}; pub fn f() {} }
             mod b { pub fn g() { super::c::h() } }
             mod c { pub fn h() { assert!(crate::a::f()) } }",
            3,
        ),
        // Through the parent's re-exports.
        (
            "pub use a::A; pub use b::*;
             mod a { pub struct A(crate::B); }
             mod b { use super::*; pub struct B(A); }",
            2,
        ),
        // Below the top, between one sibling and the inside of another.
        (
            "mod top {
                 mod a { pub struct A(super::b::inner::B); }
                 mod b { pub mod inner { pub struct B(crate::top::a::A); } }
             }",
            2,
        ),
        // With the parent's own items.
        (
            "pub use a::A; pub struct Parent(A);
             mod a { pub struct A(super::Parent); }",
            2,
        ),
    ] {
        let circular = circular_uses(&Crate::parse(source));
        assert_eq!(circular.len(), uses, "{source}\n{circular:#?}");
    }
}

#[test]
fn re_exports_and_tests_make_no_circle() {
    let source = "pub use a::A; pub use b::B; pub struct Parent;
        mod a { pub struct A(crate::B, crate::Parent, std::fmt::Error); }
        mod b { pub struct B; #[cfg(test)] mod tests { use crate::A; } }";
    assert_eq!(circular_uses(&Crate::parse(source)), [""; 0]);
}
