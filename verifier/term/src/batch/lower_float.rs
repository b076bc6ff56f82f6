//! Float operations as kernel calls in the host's f32 and f64, with no double rounding.

use super::kernel::{FloatKernel, Kernel, Native};
use super::lower::Lowering;
use super::slot::{Size, Slot};
use crate::{FloatOp, Format, Op, Rounding};

/// How many widened columns are kept for reuse. Each one kept may stay live.
const REMEMBERED: usize = 8;

impl Lowering<'_> {
    /// The result's column, or `None` if the host has no quick way to it.
    pub(super) fn on_host(
        &mut self,
        op: Op,
        width: u32,
        first_width: u32,
        operands: &[Slot],
    ) -> Option<Slot> {
        match op {
            Op::ToInt { format, signed } => {
                let double = self.double(format, operands[0]);
                let size = Size::holding(width);
                let kernel = FloatKernel::ToInt { signed, width };
                let integer = self.float(kernel, size.max(Size::U32), &[double]);
                Some(self.resized(integer, size, 0))
            }
            Op::Float(FloatOp::Integral, format, rounding) => {
                Some(self.native(Native::Integral(rounding), format, operands))
            }
            Op::Float(op, format, Rounding::NearestEven) => {
                self.nearest(op, format, first_width, operands)
            }
            _ => None,
        }
    }

    fn nearest(
        &mut self,
        op: FloatOp,
        format: Format,
        first_width: u32,
        operands: &[Slot],
    ) -> Option<Slot> {
        let first = operands[0];
        let is_double = format == Format::F64;
        let double = match op {
            FloatOp::Add if format == Format::F16 => {
                return Some(self.float(FloatKernel::HalfSum, Size::U16, operands));
            }
            FloatOp::Mul if format == Format::F16 => {
                return Some(self.float(FloatKernel::HalfProduct, Size::U16, operands));
            }
            FloatOp::Add => return Some(self.native(Native::Add, format, operands)),
            FloatOp::Mul => return Some(self.native(Native::Mul, format, operands)),
            FloatOp::Div => return Some(self.native(Native::Div, format, operands)),
            FloatOp::Sqrt => return Some(self.native(Native::Sqrt, format, operands)),
            FloatOp::Fma if format.width() > 16 => {
                return Some(self.native(Native::Fma, format, operands));
            }
            FloatOp::Fma => self.odd_fma(format, operands),
            FloatOp::ScaledFma if !is_double => {
                let sum = self.odd_fma(format, operands);
                self.float(FloatKernel::Scale, Size::U64, &[sum, operands[3]])
            }
            FloatOp::Scale if is_double => self.float(FloatKernel::FullScale, Size::U64, operands),
            FloatOp::Scale => {
                let double = self.double(format, first);
                self.float(FloatKernel::Scale, Size::U64, &[double, operands[1]])
            }
            FloatOp::Convert { from } if from == format => {
                return Some(self.native(Native::Canonical, format, operands));
            }
            FloatOp::Convert { from } if is_double || from == Format::F64 => {
                self.double(from, first)
            }
            FloatOp::Convert { from } => {
                let single = self.single(from, first);
                let single = self.native(Native::Canonical, Format::F32, &[single]);
                return Some(self.rounded_single(format, single));
            }
            FloatOp::FromInt { signed } => {
                let (width, odd) = (first_width, !is_double);
                let kernel = match first.size {
                    Size::U64 => FloatKernel::FromLongInt { signed, width, odd },
                    _ => FloatKernel::FromShortInt { signed, width },
                };
                let integer = self.resized(first, first.size.max(Size::U32), 0);
                self.float(kernel, Size::U64, &[integer])
            }
            FloatOp::ScaledFma | FloatOp::Rem | FloatOp::Integral => return None,
        };
        Some(self.rounded_double(format, double))
    }

    /// The 16-bit formats work in f32. It has over twice their precision, so that rounding a sum,
    /// product, quotient or root twice does no harm.
    fn native(&mut self, operation: Native, format: Format, operands: &[Slot]) -> Slot {
        let kernel = FloatKernel::Native(operation);
        if format == Format::F64 {
            return self.float(kernel, Size::U64, operands);
        }
        let singles = self.singles(format, operands);
        let single = self.float(kernel, Size::U32, &singles[..operands.len()]);
        self.rounded_single(format, single)
    }

    fn odd_fma(&mut self, format: Format, operands: &[Slot]) -> Slot {
        let singles = self.singles(format, operands);
        self.float(FloatKernel::OddFma, Size::U64, &singles)
    }

    /// The first three operands, or as many as there are, in f32.
    fn singles(&mut self, format: Format, operands: &[Slot]) -> [Slot; 3] {
        let mut singles = [Slot::default(); 3];
        for (single, &operand) in singles.iter_mut().zip(operands) {
            *single = self.single(format, operand);
        }
        singles
    }

    /// A float of at most 32 bits as an f32, with any NaN for a NaN.
    fn single(&mut self, format: Format, float: Slot) -> Slot {
        if format == Format::F32 {
            return float;
        }
        let mut recent = self.widened.iter().rev().take(REMEMBERED);
        if let Some(&(.., single)) = recent.find(|known| (known.0, known.1) == (float, format)) {
            return single;
        }
        let single = match format {
            Format::F16 => self.float(FloatKernel::FromHalf, Size::U32, &[float]),
            _ => self.resized(float, Size::U32, 16),
        };
        self.widened.push((float, format, single));
        single
    }

    fn double(&mut self, format: Format, float: Slot) -> Slot {
        if format == Format::F64 {
            return float;
        }
        let single = self.single(format, float);
        self.float(FloatKernel::ToDouble, Size::U64, &[single])
    }

    /// An f32 with a canonical NaN, in a format of at most 32 bits.
    fn rounded_single(&mut self, format: Format, single: Slot) -> Slot {
        match format {
            Format::F16 => self.float(FloatKernel::ToHalf, Size::U16, &[single]),
            Format::BF16 => self.float(FloatKernel::ToBrain, Size::U16, &[single]),
            _ => single,
        }
    }

    fn rounded_double(&mut self, format: Format, double: Slot) -> Slot {
        let kernel = match format {
            Format::F64 => return double,
            Format::F32 => FloatKernel::ToSingle,
            Format::F16 | Format::BF16 => FloatKernel::ToOddSingle,
        };
        let single = self.float(kernel, Size::U32, &[double]);
        self.rounded_single(format, single)
    }

    fn float(&mut self, kernel: FloatKernel, size: Size, operands: &[Slot]) -> Slot {
        self.emit(Kernel::Float(kernel), size, operands)
    }
}
