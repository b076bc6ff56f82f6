//! Whole kernels, as clang compiles them.

mod faults;
mod files;
mod reports;
mod verdicts;

use serde_json::{Value, json};

use crate::Folder;
use crate::folder::{NEGZERO, Outcome};

const HIP: &str = "-x hip -nogpulib -nogpuinc --cuda-device-only kernels.hip";
/// The literal 3, and its negation.
pub const NEGATED: [&str; 2] = ["0x40400000", "0xc0400000"];

/// A folder with the kernels' IR in `a.ll`, and their code in `a.s`.
pub struct Build(pub Folder);

impl Build {
    pub fn new(cpu: &str, options: &str) -> Build {
        let folder = Folder::holding("kernels.hip", include_str!("kernels.hip"));
        for output in ["-emit-llvm -o a.ll", "-o a.s"] {
            folder.tool(
                "clang-22",
                &format!("{HIP} --offload-arch={cpu} {options} -S {output}"),
            );
        }
        Build(folder)
    }

    pub fn usual() -> Build {
        Build::new("gfx942", "-O2")
    }

    /// Writes `launch.json`: two groups of 128, with two buffers and `n`, after an edit.
    pub fn launch(&self, kernel: &str, edit: impl FnOnce(&mut Value)) -> &Self {
        let mut launch = json!({"function": kernel, "workgroup": [128], "grid": [2], "args": [
            {"name": "x", "buffer": "f32", "count": 256},
            {"name": "y", "buffer": "f32", "count": 256},
            {"name": "n", "scalar": "i32", "value": 200},
        ]});
        edit(&mut launch);
        self.0.write("launch.json", launch.to_string());
        self
    }

    /// Writes `wrong.s`, with the first `old` after the label of `function` replaced.
    #[track_caller]
    pub fn break_code(&self, function: &str, [old, new]: [&str; 2]) -> &Self {
        let code = self.0.read("a.s");
        let (before, rest) = code.split_at(code.find(&format!("\n{function}:")).unwrap());
        assert!(
            rest[..rest.find(".Lfunc_end").unwrap()].contains(old),
            "no `{old}` in {function}"
        );
        self.0
            .write("wrong.s", before.to_owned() + &rest.replacen(old, new, 1));
        self
    }

    /// Launch files of failures land in the folder, and go with it.
    pub fn negzero(&self, arguments: &str) -> Outcome {
        Outcome::of(
            self.0
                .command(NEGZERO, arguments)
                .env("TMPDIR", self.0.path("")),
        )
    }

    pub fn check(&self, code: &str) -> Value {
        self.negzero(&format!(
            "check a.ll --asm {code} --launch launch.json --timeout 120 --format json"
        ))
        .record()
    }
}

fn floats(values: impl IntoIterator<Item = f32>) -> Vec<u8> {
    values.into_iter().flat_map(f32::to_le_bytes).collect()
}
