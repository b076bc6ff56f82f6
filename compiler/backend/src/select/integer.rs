//! Integer and pointer arithmetic. Everything is done in whole words.

use negzero_ir::{BinaryOp, CastOp, IntPredicate, Intrinsic};
use negzero_isa::{Feature, Generation};

use super::bits::ALL_LANES;
use super::{Selector, Value};
use crate::graph::{I1, I32, I64, Id, Node, Op, Ty};
use crate::machine::Place;
use crate::machine::opcode::{AND, ASHR, Form, LSHR, OR, Opcode, SHL, XOR};

const MUL_LOW: Opcode = Opcode::int("v_mul_lo_u32", Form::Long);

/// The names of addition, then of subtraction, then of subtraction with exchanged operands.
type Family = [&'static str; 3];

const GFX6_CARRY_OUT: Family = ["v_add_i32", "v_sub_i32", "v_subrev_i32"];
/// These write a carry on gfx8, and none on gfx9.
const UNSIGNED: Family = ["v_add_u32", "v_sub_u32", "v_subrev_u32"];
const CARRY_OUT: Family = ["v_add_co_u32", "v_sub_co_u32", "v_subrev_co_u32"];
const NO_CARRY: Family = ["v_add_nc_u32", "v_sub_nc_u32", "v_subrev_nc_u32"];
const GFX6_CARRY_IN: Family = ["v_addc_u32", "v_subb_u32", "v_subbrev_u32"];
const GFX9_CARRY_IN: Family = ["v_addc_co_u32", "v_subb_co_u32", "v_subbrev_co_u32"];
const CARRY_IN: Family = ["v_add_co_ci_u32", "v_sub_co_ci_u32", "v_subrev_co_ci_u32"];

fn member(family: Family, subtract: bool) -> Opcode {
    let opcode = Opcode::int(family[usize::from(subtract)], Form::Short);
    let opcode = opcode.types(I32, [I32, I32, I1]);
    opcode.exchanging(family[2 * usize::from(subtract)])
}

impl Selector<'_> {
    pub(super) fn integer(&mut self, node: Node) -> Option<Value> {
        use BinaryOp::*;
        let ([a, b, _], ty) = (node.arg, node.ty);
        let words = match node.op {
            Op::Binary(op @ (And | Or | Xor)) if ty == I1 => return Some(self.logic(op, a, b)),
            Op::ICmp(predicate) => return Some(self.compare(predicate, a, b)),
            Op::Cast(CastOp::SExt) => self.extended(a, true),
            Op::Cast(CastOp::ZExt | CastOp::PtrToInt | CastOp::IntToPtr) => self.extended(a, false),
            Op::Binary(op @ (Shl | LShr | AShr)) => self.shift_by(op, a, b),
            _ => {
                let (a, b) = (self.words(a), self.words(b));
                let mut bitwise = |opcode| [0, 1].map(|i| self.bitwise(opcode, a[i], b[i]));
                match node.op {
                    Op::Binary(And) => bitwise(AND),
                    Op::Binary(Or) => bitwise(OR),
                    Op::Binary(Xor) => bitwise(XOR),
                    Op::Binary(Add) | Op::PtrAdd => self.add(a, b, ty, false),
                    Op::Binary(Sub) => self.add(a, b, ty, true),
                    Op::Binary(Mul) => self.multiply(a, b),
                    Op::Call(intrinsic) => {
                        let opcode = Opcode::int(extremum(intrinsic)?, Form::Short).commutative();
                        [self.vector(opcode, &[a[0], b[0]]); 2]
                    }
                    _ => return None,
                }
            }
        };
        Some(self.field(&words, 0, ty))
    }

    fn logic(&mut self, op: BinaryOp, a: Id, b: Id) -> Value {
        let masks = [a, b].map(|id| match self.graph.constant_of(id) {
            Some(1) => ALL_LANES,
            _ => self.mask(id),
        });
        Value::Mask(self.new_mask(&format!("s_{op}"), &masks))
    }

    fn compare(&mut self, predicate: IntPredicate, a: Id, b: Id) -> Value {
        use IntPredicate::*;
        let ty = if self.graph[a].ty.bits() > 32 {
            I64
        } else {
            I32
        };
        let srcs = [a, b].map(|id| {
            let words = self.extended(id, matches!(predicate, Sgt | Sge | Slt | Sle));
            if ty == I64 {
                self.join(words)
            } else {
                words[0]
            }
        });
        Value::Mask(self.vector(Opcode::int_compare(predicate, ty), &srcs))
    }

    fn shift_by(&mut self, op: BinaryOp, x: Id, amount: Id) -> [Place; 2] {
        let width = self.graph[x].ty.bits();
        let words = match op {
            BinaryOp::Shl => self.words(x),
            _ => self.extended(x, op == BinaryOp::AShr),
        };
        // The instructions read five or six bits of the amount, and a larger one gives poison.
        let amount = if width < 5 {
            self.extended(amount, false)[0]
        } else {
            self.low(amount)
        };
        let (narrow, before_gfx8, from_gfx8) = match op {
            BinaryOp::Shl => (SHL, "v_lshl_b64", "v_lshlrev_b64"),
            BinaryOp::LShr => (LSHR, "v_lshr_b64", "v_lshrrev_b64"),
            _ => (ASHR, "v_ashr_i64", "v_ashrrev_i64"),
        };
        if width <= 32 {
            return [self.vector(narrow, &[amount, words[0]]); 2];
        }
        let x = self.join(words);
        let long = |mnemonic, src| Opcode::int(mnemonic, Form::Long).types(I64, src);
        let result = match self.context.generation() < Generation::Gfx8 {
            true => self.vector(long(before_gfx8, [I64, I32, I32]), &[x, amount]),
            false => self.vector(long(from_gfx8, [I32, I64, I32]), &[amount, x]),
        };
        [result.word(0), result.word(1)]
    }

    pub(super) fn add(
        &mut self,
        a: [Place; 2],
        b: [Place; 2],
        ty: Ty,
        subtract: bool,
    ) -> [Place; 2] {
        let (generation, vcc) = (self.context.generation(), self.context.vcc());
        let (no_carry, carry_out, carry_in) = match generation {
            Generation::Gfx6 | Generation::Gfx7 => (UNSIGNED, GFX6_CARRY_OUT, GFX6_CARRY_IN),
            Generation::Gfx8 => (UNSIGNED, UNSIGNED, GFX6_CARRY_IN),
            Generation::Gfx9 => (UNSIGNED, CARRY_OUT, GFX9_CARRY_IN),
            _ => (NO_CARRY, CARRY_OUT, CARRY_IN),
        };
        if ty.bits() <= 32 && self.context.has(Feature::AddNoCarry) {
            return [self.vector(member(no_carry, subtract), &[a[0], b[0]]); 2];
        }
        let mut first = member(carry_out, subtract);
        if generation >= Generation::Gfx10 {
            first.form = Form::Long;
        }
        let low = self.vector_with(first, &[a[0], b[0]], |inst| inst.dsts.push(vcc));
        let second = member(carry_in, subtract);
        [
            low,
            self.vector_with(second, &[a[1], b[1], vcc], |inst| inst.dsts.push(vcc)),
        ]
    }

    /// The high word is dropped as dead code unless it is used.
    fn multiply(&mut self, a: [Place; 2], b: [Place; 2]) -> [Place; 2] {
        let mut high = self.vector(Opcode::int("v_mul_hi_u32", Form::Long), &[a[0], b[0]]);
        for factors in [[a[0], b[1]], [a[1], b[0]]] {
            if !factors.contains(&Place::Const(0)) {
                let product = self.vector(MUL_LOW, &factors);
                [high, _] = self.add([high; 2], [product; 2], I32, false);
            }
        }
        [self.vector(MUL_LOW, &[a[0], b[0]]), high]
    }
}

fn extremum(intrinsic: Intrinsic) -> Option<&'static str> {
    match intrinsic {
        Intrinsic::SMin => Some("v_min_i32"),
        Intrinsic::SMax => Some("v_max_i32"),
        Intrinsic::UMin => Some("v_min_u32"),
        Intrinsic::UMax => Some("v_max_u32"),
        _ => None,
    }
}
