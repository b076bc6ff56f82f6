//! Reads any bytes as a small graph of float operations, rich in the forms that rewrites look for.

use negzero_semantics::{AddressSpace, Role};
use negzero_term::Format::{self, BF16, F16, F32};
use negzero_term::{Class, Elementary, FloatOp, Graph, Kind, Rounding, Term};

const MOST_STEPS: usize = 24;
const NUMBERS: [f64; 9] = [0.0, 1.0, 0.5, 2.0, 4.0, 0.125, 1.5, 65536.0, f64::INFINITY];
const CLASSES: [Class; 4] = [Class::Nan, Class::Denormal, Class::Zero, Class::Infinite];

/// The floats and the conditions that `bytes` describe, of which there is at least one.
pub(super) fn terms(g: &Graph, bytes: &[u8]) -> Vec<Term> {
    let mut generator = Generator {
        g,
        bytes,
        floats: Vec::new(),
        terms: Vec::new(),
    };
    // Most steps keep to one format, so that they build on each other.
    let usual = generator.pick(&Format::ALL);
    for _ in 0..MOST_STEPS {
        let other = generator.pick(&Format::ALL);
        let format = generator.pick(&[usual, usual, F32, other]);
        let float = generator.step(format);
        generator.floats.push((format, float));
        // This is how the float's parts show, apart from its bits.
        let number = g.with_nan(format, float, g.constant(format.width(), 0));
        generator.terms.extend([float, number]);
        if generator.bytes.is_empty() {
            break;
        }
    }
    generator.terms
}

struct Generator<'a> {
    g: &'a Graph,
    bytes: &'a [u8],
    floats: Vec<(Format, Term)>,
    terms: Vec<Term>,
}

impl Generator<'_> {
    fn below(&mut self, limit: usize) -> usize {
        self.bytes
            .split_off_first()
            .map_or(0, |&byte| usize::from(byte) % limit)
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn variable(&mut self, width: u32) -> Term {
        let name = format!("i{width} {}", self.below(3));
        self.g.variable(&name, Kind::Input, width)
    }

    fn rounding(&mut self) -> Rounding {
        let any = self.pick(&Rounding::ALL);
        self.pick(&[Rounding::NearestEven, any])
    }

    /// A recent result, a variable, a constant, or a selection between two constants.
    fn operand(&mut self, format: Format) -> Term {
        let (g, choice) = (self.g, self.below(10));
        let mut recent = self.floats.iter().rev().filter(|made| made.0 == format);
        match (choice, recent.nth(choice / 2)) {
            (0..6, Some(&(_, float))) => float,
            (9, _) => {
                let [yes, no] = [(); 2].map(|()| g.number(format, self.pick(&NUMBERS)));
                g.ite(self.variable(1), yes, no)
            }
            (8, _) => {
                let number = format.from_f64(self.pick(&NUMBERS));
                let bits = self.pick(&[number, number, number, format.nan(), 1]);
                g.constant(format.width(), bits | self.pick(&[0, format.sign_bit()]))
            }
            _ => self.variable(format.width()),
        }
    }

    /// A test that is often about `x`.
    fn condition(&mut self, format: Format, x: Term) -> Term {
        let (g, y) = (self.g, self.operand(format));
        let test = match self.below(8) {
            0 | 1 => g.is_nan(format, x),
            2 => g.is(Class::Denormal, format, x),
            3 => g.is(self.pick(&CLASSES), format, y),
            4 => g.fcompare(format, self.below(16) as u8, x, y),
            5 => {
                let signed = [x, y, self.operand(format)];
                g.and(g.fequal(format, x, y), g.sign(self.pick(&signed)))
            }
            6 => g.sign(x),
            _ => self.variable(1),
        };
        let flag = self.variable(1);
        let test = self.pick(&[test, test, g.not(test), g.and(test, flag), g.or(test, flag)]);
        self.terms.push(test);
        test
    }

    fn step(&mut self, format: Format) -> Term {
        let (g, x) = (self.g, self.operand(format));
        match self.below(16) {
            0..3 => self.arithmetic(format, x),
            3..6 => self.selection(format, x),
            6 | 7 => {
                let (old, other) = (g.sign(x), self.condition(format, x));
                let signs = [g.not(old), g.bool(false), other, g.xor(old, other)];
                g.with_sign(x, self.pick(&signs))
            }
            8 | 9 => {
                let (value, payload) = (self.arithmetic(format, x), self.operand(format));
                g.with_nan(format, self.pick(&[value, x]), payload)
            }
            10 => g.flushed(format, g.quieted(format, x), self.variable(1)),
            11 | 12 => {
                let from = self.pick(&Format::ALL);
                let operand = self.operand(from);
                self.convert(from, format, operand)
            }
            13 => self.through_single(format),
            14 => self.bfloat_code(format),
            _ => self.reinterpreted(format, x),
        }
    }

    fn convert(&mut self, from: Format, to: Format, x: Term) -> Term {
        if from == to {
            return x;
        }
        self.g
            .float(FloatOp::Convert { from }, to, self.rounding(), &[x])
    }

    fn arithmetic(&mut self, format: Format, x: Term) -> Term {
        let operands = [x, self.operand(format), self.operand(format)];
        self.operation(format, operands)
    }

    fn operation(&mut self, format: Format, [x, y, z]: [Term; 3]) -> Term {
        use FloatOp::{Add, Div, Fma, Integral, Mul, Rem, Scale, ScaledFma, Sqrt};

        let g = self.g;
        let constant = g.constant(32, self.pick(&[0, 1, 2, 3, -1, -70, -120_i64]) as u64);
        let any = g.sext(self.variable(8), 32);
        let power = self.pick(&[constant, constant, any]);
        let op = self.pick(&[
            Add, Add, Add, Mul, Mul, Fma, Fma, Div, Sqrt, Integral, Scale, Rem, ScaledFma,
        ]);
        let operands: &[Term] = match op {
            Sqrt | Integral => &[x],
            Scale => &[x, power],
            Fma => &[x, y, z],
            ScaledFma => &[x, y, z, power],
            _ => &[x, y],
        };
        g.float(op, format, self.rounding(), operands)
    }

    fn selection(&mut self, format: Format, x: Term) -> Term {
        let (g, half) = (self.g, format.width() / 2);
        let (test, y) = (self.condition(format, x), self.operand(format));
        let zero = g.with_sign(g.number(format, 0.0), g.sign(x));
        let nan = g.constant(format.width(), format.nan());
        let y = self.pick(&[y, y, y, zero, nan, g.with_sign(y, g.sign(x))]);
        let piece = |test, low| g.ite(test, g.extract(y, low, half), g.extract(x, low, half));
        match self.below(8) {
            0 => g.concat(piece(test, half), piece(test, 0)),
            1 => g.concat(piece(test, half), piece(self.variable(1), 0)),
            2 => {
                let sign = g.sign(g.ite(self.variable(1), y, x));
                g.with_sign(g.ite(test, y, x), sign)
            }
            _ => g.ite(test, y, x),
        }
    }

    /// Arithmetic on halves that is done in f32, and perhaps scaled before it is narrowed.
    fn through_single(&mut self, format: Format) -> Term {
        let g = self.g;
        let operands = [(); 3].map(|()| g.convert(F16, F32, self.operand(F16)));
        let wide = self.operation(F32, operands);
        let factor = g.number(F32, self.pick(&NUMBERS));
        let wide = self.pick(&[wide, g.nearest(FloatOp::Mul, F32, &[wide, factor])]);
        self.terms.push(g.is(Class::Denormal, F32, wide));
        self.convert(F32, format, wide)
    }

    /// Integer code that rounds to a bfloat or widens one, with the mistakes that it might have.
    fn bfloat_code(&mut self, format: Format) -> Term {
        let g = self.g;
        if format != BF16 {
            let low = g.constant(16, self.pick(&[0, 0, 0, 1]));
            let single = g.concat(self.operand(BF16), low);
            return self.convert(F32, format, single);
        }
        let x = self.operand(F32);
        let bias = self.pick(&[0x7fff, 0x7fff, 0x7fff, 0x8000, 0]);
        let rounded = g.add(x, g.offset(g.zext(g.bit(x, 16), 32), bias));
        let quiet = g.or(x, g.constant(32, F32.quiet_bit()));
        let if_nan = self.pick(&[quiet, quiet, x]);
        g.extract(g.ite(g.is_nan(F32, x), if_nan, rounded), 16, 16)
    }

    /// A float that comes by way of an integer, of memory, or of another format's bits.
    fn reinterpreted(&mut self, format: Format, x: Term) -> Term {
        let (g, width) = (self.g, format.width());
        match self.below(5) {
            0 => {
                let signed = self.pick(&[false, true]);
                let whole = g.to_int(format, signed, self.pick(&[16, 32, 64]), x);
                g.float(
                    FloatOp::FromInt { signed },
                    format,
                    self.rounding(),
                    &[whole],
                )
            }
            1 => {
                // This gives the function of that name its role.
                Role::Memory(AddressSpace::Global).variable(g, "memory", 8);
                let base = self.variable(2);
                let byte = |at| g.function("memory", Kind::Input, 8, &[g.offset(base, at)]);
                g.insert(x, width - 16, g.concat(byte(self.pick(&[0, 1])), byte(0)))
            }
            2 => {
                let double = g.convert(format, Format::F64, x);
                self.convert(Format::F64, format, g.elementary(Elementary::Exp2, double))
            }
            _ => {
                let other = self.pick(&Format::ALL);
                let bits = g.zext(self.operand(other), other.width().max(width));
                g.extract(bits, self.pick(&[0, g.width(bits) - width]), width)
            }
        }
    }
}
