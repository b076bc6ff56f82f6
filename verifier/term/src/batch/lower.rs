//! Turns terms into kernel calls, each with a column of its own.

use super::call::KernelCall;
use super::kernel::{Field, IntegerKernel, Kernel};
use super::slot::{Size, Slot};
use crate::{Class, Format, Graph, Node, Op, Term, mask};

/// Room for the program of a small function, which is compiled to be run only a few times.
const USUAL_CALLS: usize = 256;

/// Calls in the order they run, whose slots are numbered from zero.
#[derive(Default)]
pub(super) struct Lowered {
    pub calls: Vec<KernelCall>,
    pub constants: Vec<(Slot, u64)>,
    pub inputs: Vec<Slot>,
    pub roots: Vec<Slot>,
    pub slots: u32,
}

/// The bits of `source` that lie under `mask` once it is shifted left by `shift`.
#[derive(Clone, Copy)]
struct Piece {
    source: Term,
    shift: i32,
    mask: u64,
}

pub(super) struct Lowering<'g> {
    graph: &'g Graph,
    lowered: Lowered,
    /// For each term, one more than the number of its slot, or zero while it has none.
    numbers: Vec<u32>,
    pieces: Vec<Piece>,
    /// The latest 16-bit floats to be widened, with their f32 columns.
    pub(super) widened: Vec<(Slot, Format, Slot)>,
}

pub(super) fn lower(graph: &Graph, roots: &[Term], inputs: &[Term]) -> Lowered {
    let last = roots.iter().chain(inputs).max();
    let mut lowering = Lowering {
        graph,
        lowered: Lowered {
            calls: Vec::with_capacity(USUAL_CALLS),
            ..Lowered::default()
        },
        numbers: vec![0; last.map_or(0, |term| term.index() + 1)],
        pieces: Vec::new(),
        widened: Vec::new(),
    };
    for &input in inputs {
        let slot = lowering.fresh(Size::holding(graph.width(input)));
        lowering.numbers[input.index()] = slot.place + 1;
        lowering.lowered.inputs.push(slot);
    }
    // Depth first, so that few columns are live at a time.
    let mut pending = Vec::new();
    for &root in roots {
        pending.push(root);
        while let Some(term) = pending.pop() {
            lowering.visit(term, &mut pending);
        }
        let slot = lowering.slot(root);
        lowering.lowered.roots.push(slot);
    }
    lowering.lowered
}

impl Lowering<'_> {
    /// Lowers `term`, or puts it back under the operands that it still lacks.
    fn visit(&mut self, term: Term, pending: &mut Vec<Term>) {
        if self.numbers[term.index()] != 0 {
            return;
        }
        let node = self.graph.node(term);
        let depth = pending.len();
        pending.push(term);
        self.pieces.clear();
        let flip = matches!(node.op, Op::Not | Op::Extract { .. } | Op::Concat)
            .then(|| self.gather(term, 0, mask(node.width)));
        let lacking = |operand: &Term| self.numbers[operand.index()] == 0;
        if flip.is_some() {
            pending.extend(self.pieces.iter().map(|piece| piece.source).filter(lacking));
        } else {
            pending.extend(node.operands().iter().copied().filter(lacking));
        }
        // The latest operand goes first: it tends to be the deepest, and the others would wait.
        pending[depth + 1..].sort_unstable();
        if pending.len() == depth + 1 {
            pending.pop();
            let slot = match flip {
                Some(flip) => self.assemble(Size::holding(node.width), flip),
                None => self.operation(&node),
            };
            self.numbers[term.index()] = slot.place + 1;
        }
    }

    /// Adds the pieces of `term << shift & kept`, and gives the constant to xor them with.
    ///
    /// The constructors cut masks and shifts into slices. This puts them together again.
    fn gather(&mut self, term: Term, shift: i32, kept: u64) -> u64 {
        let moved = |bits: u64| match u32::try_from(shift) {
            Ok(left) => bits.unbounded_shl(left),
            Err(_) => bits.unbounded_shr(shift.unsigned_abs()),
        };
        let node = self.graph.node(term);
        let kept = kept & moved(mask(node.width));
        match node.op {
            _ if kept == 0 => 0,
            Op::Const(value) => moved(value) & kept,
            Op::Not => self.gather(node[0], shift, kept) ^ kept,
            Op::Extract { low } => self.gather(node[0], shift - low as i32, kept),
            Op::Concat => {
                let below = self.graph.width(node[1]) as i32;
                self.gather(node[0], shift + below, kept) | self.gather(node[1], shift, kept)
            }
            _ => {
                let alike = |piece: &&mut Piece| (piece.source, piece.shift) == (term, shift);
                match self.pieces.iter_mut().find(alike) {
                    Some(piece) => piece.mask |= kept,
                    None => self.pieces.push(Piece {
                        source: term,
                        shift,
                        mask: kept,
                    }),
                }
                0
            }
        }
    }

    /// The gathered pieces, xor `flip`.
    fn assemble(&mut self, size: Size, flip: u64) -> Slot {
        let mut whole = None;
        while let Some(piece) = self.pieces.pop() {
            let source = self.slot(piece.source);
            let field = Field {
                right: (-piece.shift).max(0) as u8,
                left: piece.shift.max(0) as u8,
                mask: piece.mask,
            };
            let untouched = (piece.shift, flip, source.size) == (0, 0, size)
                && piece.mask == mask(self.graph.width(piece.source));
            whole = Some(match whole {
                None if untouched => source,
                None => self.integer(IntegerKernel::Move(field, flip), size, &[source]),
                Some(rest) => self.integer(IntegerKernel::Merge(field), size, &[source, rest]),
            });
        }
        whole.unwrap_or_else(|| self.constant(size, flip))
    }

    fn operation(&mut self, node: &Node) -> Slot {
        use IntegerKernel::*;
        let (width, size) = (node.width, Size::holding(node.width));
        let mut slots = [Slot::default(); Node::MAX_OPERANDS];
        for (slot, &operand) in slots.iter_mut().zip(node.operands()) {
            *slot = self.slot(operand);
        }
        let operands = &mut slots[..node.operands().len()];
        let first_width = (node.operands().first()).map_or(0, |&first| self.graph.width(first));
        let kernel = match node.op {
            Op::Const(value) => return self.constant(size, value),
            Op::Unknown(id) => return self.emit(Kernel::Unknown { id, width }, size, operands),
            Op::And => And,
            Op::Or => Or,
            Op::Xor => Xor,
            Op::Add => Add(width),
            Op::Sub => Sub(width),
            Op::Mul => Mul(width),
            Op::Carry => Carry(first_width),
            Op::Shl => Shl(width),
            Op::LShr => LShr(width),
            Op::AShr => AShr(width),
            Op::LeadingZeros => LeadingZeros(width),
            Op::SignExtend => {
                operands[0] = self.resized(operands[0], size, 0);
                SignExtend {
                    from: first_width,
                    to: width,
                }
            }
            Op::Eq => Eq,
            Op::Ult => Ult,
            Op::Slt => Slt(first_width),
            Op::Ite => Ite,
            Op::Is(class, format) => {
                let (lowest, highest) = match class {
                    Class::Nan => (format.infinity() + 1, format.sign_bit() - 1),
                    Class::Infinite => (format.infinity(), format.infinity()),
                    Class::Zero => (0, 0),
                    Class::Denormal => (1, format.smallest_normal() - 1),
                };
                Within { lowest, highest }
            }
            Op::FloatLess(format) => FloatLess(format),
            Op::FloatEqual(format) => FloatEqual(format),
            Op::WithNan(format) => WithNan(format),
            op => {
                let scalar = Kernel::Scalar {
                    op,
                    width,
                    first_width,
                };
                return self
                    .on_host(op, width, first_width, operands)
                    .unwrap_or_else(|| self.emit(scalar, size, operands));
            }
        };
        self.integer(kernel, size, operands)
    }

    /// A column in lanes of another size, shifted left.
    pub(super) fn resized(&mut self, slot: Slot, size: Size, left: u8) -> Slot {
        if (slot.size, left) == (size, 0) {
            return slot;
        }
        let field = Field {
            right: 0,
            left,
            mask: u64::MAX,
        };
        self.integer(IntegerKernel::Move(field, 0), size, &[slot])
    }

    fn slot(&self, term: Term) -> Slot {
        Slot {
            place: self.numbers[term.index()] - 1,
            size: Size::holding(self.graph.width(term)),
        }
    }

    fn fresh(&mut self, size: Size) -> Slot {
        let place = self.lowered.slots;
        self.lowered.slots += 1;
        Slot { place, size }
    }

    fn constant(&mut self, size: Size, value: u64) -> Slot {
        let slot = self.fresh(size);
        self.lowered.constants.push((slot, value));
        slot
    }

    fn integer(&mut self, kernel: IntegerKernel, size: Size, operands: &[Slot]) -> Slot {
        self.emit(Kernel::Integer(kernel), size, operands)
    }

    pub(super) fn emit(&mut self, kernel: Kernel, size: Size, operands: &[Slot]) -> Slot {
        let result = self.fresh(size);
        self.lowered
            .calls
            .push(KernelCall::new(kernel, result, operands));
        result
    }
}
