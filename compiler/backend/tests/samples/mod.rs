//! Small functions that between them reach each lowering, and the targets to try them on.

use std::fs;
use std::path::Path;

use negzero_ir::{Function, parse_module};

/// A target, as its `-mcpu` and `-mattr`.
pub struct Machine {
    pub cpu: &'static str,
    pub attributes: &'static str,
}

pub fn machines() -> Vec<Machine> {
    let plain = "tahiti hawaii fiji gfx900 gfx906 gfx90a gfx950 gfx1030 gfx1200 gfx1250".split(' ');
    let switched = [("gfx1100", "+real-true16"), ("gfx1100", "-real-true16")];
    let machine = |(cpu, attributes)| Machine { cpu, attributes };
    plain
        .map(|cpu| (cpu, ""))
        .chain(switched)
        .map(machine)
        .collect()
}

pub fn functions(text: &str) -> Vec<Function> {
    let definitions = parse_module(text).unwrap().functions.into_iter();
    definitions
        .map(|definition| definition.function.unwrap())
        .collect()
}

/// The functions of `each_type.ll` at each float type, then those of `fixed_types.ll`.
pub fn own() -> Vec<Function> {
    let types = [
        ("f16", "half", "i16", "i1"),
        ("bf16", "bfloat", "i16", "i1"),
        ("f32", "float", "i32", "i1"),
        ("f64", "double", "i64", "i1"),
        ("v2f16", "<2 x half>", "<2 x i16>", "<2 x i1>"),
    ];
    let mut all = Vec::new();
    for (suffix, float, bits, bool) in types {
        let constant = |value| match suffix {
            "v2f16" => format!("splat (half {value})"),
            _ => String::from(value),
        };
        let mut text = include_str!("each_type.ll").to_owned();
        for value in ["0.0", "-0.0", "1.0", "2.0", "4.0", "3.0"] {
            text = text.replace(&format!("K({value})"), &constant(value));
        }
        for width in ["i8", "i32", "i64"] {
            text = text.replace(&format!("LANES({width})"), &bool.replace("i1", width));
        }
        let names = [
            ("SUFFIX", suffix),
            ("FLOAT", float),
            ("BITS", bits),
            ("BOOL", bool),
        ];
        all.extend(functions(
            &names
                .iter()
                .fold(text, |text, (name, by)| text.replace(name, by)),
        ));
    }
    all.extend(functions(include_str!("fixed_types.ll")));
    all
}

/// The functions of the `.ll` files in a folder of `../shared`.
pub fn shared(folder: &str) -> Vec<Function> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../../shared")
        .join(folder);
    let entries =
        fs::read_dir(&folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    paths.sort();
    let mut all = Vec::new();
    for path in paths {
        // Names repeat from one file to the next.
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let mut own = functions(&fs::read_to_string(&path).unwrap());
        own.iter_mut()
            .for_each(|f| f.name = format!("{stem}.{}", f.name));
        all.extend(own);
    }
    all
}
