//! Runs a [`Program`], asking an [`Oracle`] for the values of the unknowns.

use super::frame::{Arena, Frame, Host, Lane};
use super::kernel::Kernel;
use super::program::Program;
use super::slot::with_lane;
use super::{float, integer};
use crate::{Node, UnknownId, mask, scalar};

/// The lanes in a batch, unless [`Evaluator::with_lanes`] says otherwise.
pub const LANES: usize = 256;

/// Gives the unknowns their values.
pub trait Oracle {
    /// Sets every lane of `out` to the unknown's value at that lane of `arguments`, which are none
    /// for a variable. Bits past the unknown's width are ignored.
    ///
    /// One run asks once for each variable, and once for each application of a function.
    fn fill(&mut self, unknown: UnknownId, arguments: &[&[u64]], out: &mut [u64]);
}

impl<F: FnMut(UnknownId, &[&[u64]], &mut [u64])> Oracle for F {
    fn fill(&mut self, unknown: UnknownId, arguments: &[&[u64]], out: &mut [u64]) {
        self(unknown, arguments, out);
    }
}

/// The memory in which one thread runs a [`Program`], and the results of its last run.
pub struct Evaluator<'p> {
    program: &'p Program,
    host: Host,
    arena: Arena,
    /// The operands and the result of a call that works on whole `u64`s.
    scratch: Vec<u64>,
    /// What one run counts for.
    work: u64,
}

impl<'p> Evaluator<'p> {
    /// An evaluator of [`LANES`] lanes.
    pub fn new(program: &'p Program) -> Evaluator<'p> {
        Evaluator::with_lanes(program, LANES)
    }

    /// # Panics
    /// Unless `lanes` is a positive multiple of 64, or if foreign code has left this thread
    /// flushing denormals or rounding in another direction.
    pub fn with_lanes(program: &'p Program, lanes: usize) -> Evaluator<'p> {
        assert!(
            float::environment_is_default(),
            "this thread's float environment is not the default one"
        );
        let mut arena = Arena::new(program.units, lanes);
        for &(slot, value) in &program.constants {
            with_lane!(slot.size, T => arena.column_mut::<T>(slot).fill(T::from_word(value)));
        }
        Evaluator {
            program,
            host: Host::detect(),
            work: program.work(lanes as u64),
            arena,
            scratch: vec![0; (Node::MAX_OPERANDS + 1) * lanes],
        }
    }

    /// The same evaluator, kept to the instructions that every processor of its kind has.
    pub fn portable(mut self) -> Evaluator<'p> {
        self.host = Host::PORTABLE;
        self
    }

    pub fn lanes(&self) -> usize {
        self.arena.lanes()
    }

    /// Gives an input its value in each lane, which it keeps from run to run.
    pub(crate) fn set_input(&mut self, input: usize, value: impl Fn(usize) -> u64) {
        let slot = self.program.inputs[input];
        with_lane!(slot.size, T => {
            for (lane, place) in self.arena.column_mut(slot).iter_mut().enumerate() {
                *place = T::from_word(value(lane));
            }
        });
    }

    /// Flips some bits of an input in every lane.
    pub(crate) fn flip_input(&mut self, input: usize, bits: u64) {
        let slot = self.program.inputs[input];
        with_lane!(slot.size, T => self.host.flip(self.arena.column_mut(slot), T::from_word(bits)));
    }

    /// Computes every root in every lane.
    pub fn run(&mut self, oracle: &mut dyn Oracle) {
        crate::work::spend(self.work);
        for call in &self.program.calls {
            let frame = self.arena.frame(self.host, call);
            match call.kernel {
                Kernel::Integer(kernel) => integer::run(kernel, frame),
                Kernel::Float(kernel) => float::run(kernel, frame),
                Kernel::Unknown { id, width } => {
                    on_words(frame, &mut self.scratch, width, |arguments, out| {
                        oracle.fill(id, arguments, out);
                    });
                }
                Kernel::Scalar {
                    op,
                    width,
                    first_width,
                } => on_words(frame, &mut self.scratch, width, |columns, out| {
                    for (lane, result) in out.iter_mut().enumerate() {
                        let operands = std::array::from_fn(|position| {
                            columns.get(position).map_or(0, |column| column[lane])
                        });
                        *result = scalar::apply(op, width, first_width, &operands);
                    }
                }),
            }
        }
    }

    /// The value of the root at position `root` in one lane.
    pub fn value(&self, root: usize, lane: usize) -> u64 {
        let slot = self.program.roots[root];
        with_lane!(slot.size, T => self.arena.column::<T>(slot)[lane].word())
    }

    /// Writes a root's value in each lane to `out`, which has one place for each.
    pub fn read(&self, root: usize, out: &mut [u64]) {
        assert_eq!(out.len(), self.lanes(), "one place for each lane");
        let slot = self.program.roots[root];
        with_lane!(slot.size, T => self.host.map1(out, self.arena.column(slot), T::word));
    }

    /// A root's value in each lane.
    pub fn column(&self, root: usize) -> Vec<u64> {
        let mut column = vec![0; self.lanes()];
        self.read(root, &mut column);
        column
    }

    /// The highest value that a root has in any lane.
    pub fn maximum(&self, root: usize) -> u64 {
        let slot = self.program.roots[root];
        with_lane!(slot.size, T => self.host.maximum::<T>(self.arena.column(slot)).word())
    }

    /// The lanes in which a root is not zero, in order. Finding that there is none is quick.
    pub fn set_lanes(&self, root: usize) -> impl Iterator<Item = usize> {
        let candidates = match self.maximum(root) {
            0 => 0,
            _ => self.lanes(),
        };
        (0..candidates).filter(move |&lane| self.value(root, lane) != 0)
    }
}

/// Runs `compute` on a call's operands as `u64`s, and keeps `width` bits of what it gives.
fn on_words(
    frame: Frame,
    scratch: &mut [u64],
    width: u32,
    compute: impl FnOnce(&[&[u64]], &mut [u64]),
) {
    let operands = frame.call.operands();
    let (result, rest) = scratch.split_at_mut(frame.lanes());
    let mut columns: [&[u64]; Node::MAX_OPERANDS] = Default::default();
    for (position, words) in (0..operands.len()).zip(rest.chunks_exact_mut(frame.lanes())) {
        with_lane!(operands[position].size, T => {
            frame.host.map1(words, frame.operand(position), T::word);
        });
        columns[position] = words;
    }
    compute(&columns[..operands.len()], result);
    let kept = mask(width);
    with_lane!(frame.call.result.size, T => {
        frame.host.map1(frame.into_result(), result, move |word: u64| T::from_word(word & kept));
    });
}
