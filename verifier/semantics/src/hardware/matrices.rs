//! The dense matrix instructions: their shapes and their names.

use std::sync::LazyLock;

use negzero_term::Format;

use super::conversion::Code;

/// The chips that brought a matrix instruction in. WMMA has another layout in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unit {
    Gfx908,
    Gfx90a,
    Gfx942,
    Gfx950,
    Gfx11,
    Gfx12,
    Gfx1250,
}

/// What A or B holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Input {
    Narrow(Code),
    /// f32 or f64.
    Float(Format),
    Xf32,
    /// Of so many bits. MFMA's are signed, and in WMMA a modifier says that.
    Integer(u8),
    /// `f8f6f4`: a modifier names the format.
    Named,
}

/// D = A B + C, for `blocks` separate products of `size` by `depth` by `size`.
#[derive(Clone, Debug)]
pub(crate) struct Matrix {
    pub unit: Unit,
    pub size: u32,
    pub depth: u32,
    pub blocks: u32,
    pub inputs: [Input; 2],
    /// The formats of C and of D, unless they hold integers.
    pub formats: Option<(Format, Format)>,
    pub is_scaled: bool,
    /// Its name without `v_`, from gfx942 on and in WMMA.
    pub name: String,
    /// The name on gfx908 and gfx90a.
    pub old_name: Option<String>,
}

pub(crate) static MATRICES: LazyLock<Vec<Matrix>> = LazyLock::new(|| [mfma(), wmma()].concat());

impl Input {
    fn name(self) -> String {
        match self {
            Input::Narrow(code) => code.name(),
            Input::Float(format) => format.name().to_owned(),
            Input::Xf32 => "xf32".to_owned(),
            Input::Integer(bits) => format!("i{bits}"),
            Input::Named => "f8f6f4".to_owned(),
        }
    }

    /// Its own pair, or for 8-bit floats all four.
    fn pairs(self) -> Vec<([Input; 2], String)> {
        if self != FP8 {
            return vec![([self; 2], self.name())];
        }
        let pairs =
            [FP8, BF8].map(|a| [FP8, BF8].map(|b| ([a, b], format!("{}_{}", a.name(), b.name()))));
        pairs.concat()
    }
}

const F16: Input = Input::Narrow(Code::F16);
const BF16: Input = Input::Narrow(Code::Bf16);
const FP8: Input = Input::Narrow(Code::Fp8);
const BF8: Input = Input::Narrow(Code::Bf8);

/// Each family has `run` items of A in a lane, which gives the shapes. Those with several blocks
/// are as deep as one run.
#[rustfmt::skip]
fn mfma() -> Vec<Matrix> {
    use Unit::*;
    let (single, double, bytes) = (Input::Float(Format::F32), Input::Float(Format::F64), Input::Integer(8));
    let families = [
        (Gfx908, single, 1), (Gfx908, F16, 4), (Gfx908, BF16, 2), (Gfx908, bytes, 4),
        (Gfx90a, BF16, 4), (Gfx90a, double, 1),
        (Gfx942, bytes, 8), (Gfx942, Input::Xf32, 2), (Gfx942, FP8, 8),
        (Gfx950, F16, 8), (Gfx950, BF16, 8), (Gfx950, bytes, 16), (Gfx950, Input::Named, 32),
    ];
    let mut all = Vec::new();
    for (unit, input, run) in families {
        let shapes: &[(u32, u32)] = match unit {
            _ if input == double => &[(16, 1), (4, 4)],
            Gfx908 | Gfx90a => &[(32, 1), (16, 1), (32, 2), (16, 4), (4, 16)],
            _ => &[(32, 1), (16, 1)],
        };
        let format = (input != bytes).then_some(if input == double { Format::F64 } else { Format::F32 });
        let result = format.map_or("i32", Format::name);
        for (&(size, blocks), (inputs, types)) in shapes.iter().flat_map(|shape| input.pairs().into_iter().map(move |it| (shape, it))) {
            let depth = 64 * run / (size * blocks);
            let (shape, count) = (format!("{size}x{size}x{depth}"), if blocks > 1 { format!("_{blocks}b") } else { String::new() });
            let doubled = if (unit, input) == (Gfx90a, BF16) { "_1k" } else { "" };
            for is_scaled in [false, true].into_iter().filter(|&it| !it || input == Input::Named) {
                let scale = if is_scaled { "scale_" } else { "" };
                all.push(Matrix {
                    unit, size, depth, blocks, inputs, is_scaled, formats: format.zip(format),
                    name: format!("mfma_{scale}{result}_{shape}{count}_{types}"),
                    old_name: (unit <= Gfx90a).then(|| format!("mfma_{result}_{shape}{types}{doubled}")),
                });
            }
        }
    }
    all
}

#[rustfmt::skip]
fn wmma() -> Vec<Matrix> {
    use Unit::*;
    let same = |format: Format| (format.name(), Some((format, format)));
    let (single, half, bfloat, integer) = (same(Format::F32), same(Format::F16), same(Format::BF16), ("i32", None));
    let (bytes, nibbles) = (Input::Integer(8), Input::Integer(4));
    let first = [(F16, single), (BF16, single), (F16, half), (BF16, bfloat)];
    let mut families = Vec::from_iter(first.map(|(input, result)| (Gfx1250, 32, input, result)));
    for (input, result) in first.into_iter().chain([(bytes, integer), (nibbles, integer)]) {
        families.extend([Gfx11, Gfx12].map(|unit| (unit, 16, input, result)));
    }
    families.extend([
        (Gfx12, 16, FP8, single), (Gfx12, 32, nibbles, integer),
        (Gfx1250, 4, Input::Float(Format::F32), single), (Gfx1250, 32, BF16, ("bf16f32", Some((Format::F32, Format::BF16)))),
        (Gfx1250, 64, FP8, single), (Gfx1250, 64, FP8, half), (Gfx1250, 128, FP8, single), (Gfx1250, 128, FP8, half),
        (Gfx1250, 64, bytes, integer),
    ]);
    let each = |(unit, depth, input, (result, formats)): (Unit, u32, Input, (&'static str, _))| {
        input.pairs().into_iter().map(move |(inputs, types)| Matrix {
            unit, size: 16, depth, blocks: 1, inputs, formats, is_scaled: false, old_name: None,
            name: format!("wmma_{result}_16x16x{depth}_{}", types.replace('i', "iu")),
        })
    };
    families.into_iter().flat_map(each).collect()
}

impl Matrix {
    pub fn is_mfma(&self) -> bool {
        self.unit <= Unit::Gfx950
    }

    pub fn has_doubles(&self) -> bool {
        self.inputs[0] == Input::Float(Format::F64)
    }

    /// The widths of an item of C and of D.
    pub fn widths(&self) -> (u32, u32) {
        self.formats
            .map_or((32, 32), |(c, d)| (c.width(), d.width()))
    }

    /// How many items of C or D each lane has.
    pub fn results(&self, wave_size: u32) -> u32 {
        self.size * self.size * self.blocks / wave_size
    }

    /// How many items of A or B each lane has. gfx11 has a whole row in each, and no lane has
    /// less than a register.
    pub fn factors(&self, wave_size: u32) -> u32 {
        match (self.unit, self.inputs[0]) {
            (Unit::Gfx11, _) => self.depth,
            (_, Input::Integer(4)) => (16 * self.depth / wave_size).max(8),
            _ => self.size * self.depth * self.blocks / wave_size,
        }
    }
}
