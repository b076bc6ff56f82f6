//! Prints each node once for each sort in which it is read: bits, a truth value or a float.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::sort::from_bits;
use crate::{Class, FloatOp, Format, Graph, Node, Op, Term};

/// The most pairs of applications for which a query says that equal arguments give equal
/// results. Leaving a pair out can only add models.
const MOST_CONGRUENCES: usize = 50_000;

/// Who will read a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Any solver with the logic `QF_BVFP`.
    Standard,
    /// Z3, which can read a float's bits directly, and whose `fp.fma` is not to be trusted.
    Z3,
}

/// Whether a query says all that there is to know about `op`.
pub fn is_exact(op: Op) -> bool {
    !matches!(
        op,
        Op::Dot(_) | Op::Elementary(_) | Op::Float(FloatOp::Rem | FloatOp::ScaledFma, ..)
    )
}

/// The sort in which a term is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum View {
    Bits,
    Truth,
    /// All NaNs are one value in this sort.
    Float(Format),
}

pub(super) fn symbol(term: Term, view: View) -> String {
    match view {
        View::Bits => format!("b{}", term.index()),
        View::Truth => format!("p{}", term.index()),
        View::Float(format) => format!("{}_{}", format.name(), term.index()),
    }
}

pub(super) fn literal(width: u32, value: u64) -> String {
    format!("(_ bv{value} {width})")
}

pub(super) fn slice(bits: &str, low: u32, width: u32) -> String {
    format!("((_ extract {} {low}) {bits})", low + width - 1)
}

/// The view in which a node is computed. Its other views are made from that one.
fn native_view(node: Node) -> View {
    match node.op {
        Op::Not | Op::And | Op::Or | Op::Xor | Op::Ite if node.width == 1 => View::Truth,
        Op::Carry | Op::Eq | Op::Ult | Op::Slt => View::Truth,
        Op::Is(..) | Op::FloatLess(_) | Op::FloatEqual(_) => View::Truth,
        Op::Float(_, format, _) => View::Float(format),
        Op::Elementary(_) => View::Float(Format::F64),
        _ => View::Bits,
    }
}

pub(super) struct Printer<'g> {
    pub graph: &'g Graph,
    pub dialect: Dialect,
    pub named: FxHashSet<(Term, View)>,
    /// Named, and not yet defined.
    pub pending: Vec<(Term, View)>,
    pub constants: BTreeMap<Term, String>,
    /// The nodes that are unknown functions of their operands.
    pub applications: Vec<Term>,
    /// What is asserted beside the goal.
    pub facts: Vec<String>,
}

impl Printer<'_> {
    /// The symbol for a view of `term`, which will get a definition.
    pub(super) fn name(&mut self, term: Term, view: View) -> String {
        if let (Some(value), View::Bits) = (self.graph.value(term), view) {
            return literal(self.graph.width(term), value);
        }
        if self.named.insert((term, view)) {
            self.pending.push((term, view));
        }
        symbol(term, view)
    }

    /// Every definition, after those that it uses: operands first, then a term's native view,
    /// then its bits.
    pub(super) fn define_all(&mut self) -> BTreeMap<(Term, bool, View), String> {
        let mut definitions = BTreeMap::new();
        while let Some((term, view)) = self.pending.pop() {
            let node = self.graph.node(term);
            let native = native_view(node);
            let definition = match (view, native) {
                _ if view == native => self.compute(term, node),
                (View::Bits, View::Float(format)) => self.bits_of_float(term, format),
                (View::Bits, _) => format!("(ite {} #b1 #b0)", self.name(term, native)),
                (View::Truth, _) => format!("(= {} #b1)", self.name(term, View::Bits)),
                (View::Float(format), _) => self.read_as_float(term, format),
            };
            definitions.insert((term, view != native, view), definition);
        }
        definitions
    }

    pub(super) fn call(&mut self, function: &str, operands: &[Term], view: View) -> String {
        let names: Vec<String> = operands.iter().map(|&term| self.name(term, view)).collect();
        format!("({function} {})", names.join(" "))
    }

    pub(super) fn select(&mut self, node: Node, view: View) -> String {
        let function = format!("ite {}", self.name(node[0], View::Truth));
        self.call(&function, &node.operands()[1..], view)
    }

    /// A node in its native view.
    fn compute(&mut self, term: Term, node: Node) -> String {
        let logical = |on_truth, on_bits| match node.width {
            1 => (on_truth, View::Truth),
            _ => (on_bits, View::Bits),
        };
        let (function, view) = match node.op {
            Op::Not => logical("not", "bvnot"),
            Op::And => logical("and", "bvand"),
            Op::Or => logical("or", "bvor"),
            Op::Xor => logical("xor", "bvxor"),
            Op::Add => ("bvadd", View::Bits),
            Op::Sub => ("bvsub", View::Bits),
            Op::Mul => ("bvmul", View::Bits),
            Op::UDiv => ("bvudiv", View::Bits),
            Op::URem => ("bvurem", View::Bits),
            Op::Shl => ("bvshl", View::Bits),
            Op::LShr => ("bvlshr", View::Bits),
            Op::AShr => ("bvashr", View::Bits),
            Op::Concat => ("concat", View::Bits),
            Op::Eq => ("=", View::Bits),
            Op::Ult => ("bvult", View::Bits),
            Op::Slt => ("bvslt", View::Bits),
            Op::Is(Class::Nan, format) => ("fp.isNaN", View::Float(format)),
            Op::Is(Class::Infinite, format) => ("fp.isInfinite", View::Float(format)),
            Op::Is(Class::Zero, format) => ("fp.isZero", View::Float(format)),
            Op::Is(Class::Denormal, format) => ("fp.isSubnormal", View::Float(format)),
            Op::FloatLess(format) => ("fp.lt", View::Float(format)),
            Op::FloatEqual(format) => ("fp.eq", View::Float(format)),
            Op::Const(value) => return literal(node.width, value),
            Op::Unknown(_) | Op::Dot(_) => return self.application(term),
            Op::Ite => return self.select(node, native_view(node)),
            Op::LeadingZeros => return self.leading_zeros(node[0]),
            Op::Extract { low } => return slice(&self.name(node[0], View::Bits), low, node.width),
            Op::SignExtend => {
                let function =
                    format!("(_ sign_extend {})", node.width - self.graph.width(node[0]));
                return self.call(&function, node.operands(), View::Bits);
            }
            Op::Carry => {
                let [a, b] = [node[0], node[1]].map(|term| self.name(term, View::Bits));
                return format!("(bvult (bvnot {a}) {b})");
            }
            Op::WithNan(format) => return self.with_nan(format, node[0], node[1]),
            Op::ToInt { format, signed } => return self.truncated(format, signed, node),
            Op::Float(op, format, rounding) => return self.rounded(term, op, format, rounding),
            Op::Elementary(_) => return from_bits(Format::F64, &self.application(term)),
        };
        self.call(function, node.operands(), view)
    }

    fn leading_zeros(&mut self, operand: Term) -> String {
        let (bits, width) = (self.name(operand, View::Bits), self.graph.width(operand));
        (0..width).fold(literal(width, width.into()), |lower, at| {
            let count = literal(width, (width - 1 - at).into());
            format!("(ite (= {} #b1) {count} {lower})", slice(&bits, at, 1))
        })
    }

    /// A free bit-vector as wide as `term`. Its name is ours, never the user's.
    pub(super) fn constant(&mut self, term: Term) -> String {
        let name = self.constants.entry(term);
        name.or_insert_with(|| format!("v{}", term.index())).clone()
    }

    /// The bits of a node that is an unknown function of its operands, if it has any.
    pub(super) fn application(&mut self, term: Term) -> String {
        for &operand in self.graph.node(term).operands() {
            self.name(operand, View::Bits);
        }
        self.applications.push(term);
        self.constant(term)
    }

    /// Says that equal arguments give equal results. With that spelled out, a model is a plain
    /// list of values, and no solver needs a theory of functions.
    pub(super) fn add_congruences(&mut self) {
        let graph = self.graph;
        let always_differ = |(&a, &b): (&Term, &Term)| {
            let (a, b) = (graph.base_and_offset(a), graph.base_and_offset(b));
            a.0 == b.0 && a.1 != b.1
        };
        let mut seen: FxHashMap<Op, Vec<Term>> = FxHashMap::default();
        let mut left = MOST_CONGRUENCES;
        for term in std::mem::take(&mut self.applications) {
            let node = graph.node(term);
            let earlier = seen.entry(node.op).or_default();
            for &other in earlier.iter().take(left) {
                let other_node = graph.node(other);
                let pairs = node.operands().iter().zip(other_node.operands());
                if pairs.clone().any(always_differ) {
                    continue;
                }
                let differences: Vec<String> = pairs
                    .map(|(&a, &b)| self.call("distinct", &[a, b], View::Bits))
                    .collect();
                let (a, b) = (self.constant(term), self.constant(other));
                let fact = format!("(or {} (= {a} {b}))", differences.join(" "));
                self.facts.push(fact);
                left -= 1;
            }
            earlier.push(term);
        }
    }
}
