//! Whether a private access really reaches the lane's own stack.
//!
//! The model's private memory is just an array. The hardware finds it through a base address, in a
//! buffer descriptor or in FLAT_SCRATCH. A function inherits that base. A kernel must first add its
//! wave's offset, unless the hardware has, and gets only as many bytes as its descriptor asks for.

use negzero_isa::convention::{Exit, Layout, Resources};
use negzero_isa::{Feature, Register, Target};
use negzero_term::{Graph, Term};

use super::entry::Entry;
use crate::amdgpu::{Access, Location, StackBase};

/// At most 16 user SGPRs and four system SGPRs come before the wave's offset.
const LAST_WAVE_OFFSET: u16 = 20;

pub(super) const FLAT_SCRATCH: [Location; 2] = [Location::FlatScratchLo, Location::FlatScratchHi];

pub(super) struct Stack<'a> {
    pub g: &'a Graph,
    pub target: &'a Target,
    pub layout: &'a Layout,
    pub entry: &'a Entry<'a>,
    pub resources: Option<&'a Resources>,
}

impl Stack<'_> {
    /// The conditions under which `access` misses the stack, each with its reason.
    pub fn faults(&self, access: &Access, base: StackBase) -> Vec<(Term, &'static str)> {
        let g = self.g;
        let mut faults = Vec::new();
        if let Some(bytes) = self.resources.and_then(|resources| resources.private_bytes) {
            let end = g.offset(g.zext(access.address, 64), access.size.into());
            faults.push((
                g.ult(g.constant(64, bytes.into()), end),
                "the code may use more private memory than its kernel descriptor provides",
            ));
        }
        faults.push((
            g.not(self.is_right(base)),
            "the stack is reached through a base address that may not be the wave's own",
        ));
        faults
    }

    pub fn is_right(&self, base: StackBase) -> Term {
        let g = self.g;
        let is_inherited = self.layout.exit == Exit::Return;
        match base {
            StackBase::Buffer(base) => match self.layout.scratch_resource {
                Some(first) if is_inherited => g.eq(base, self.pair(first)),
                Some(first) => self.has_wave_offset(base, self.pair(first)),
                None => g.bool(false),
            },
            StackBase::FlatScratch(base) => {
                let given = g.join(&FLAT_SCRATCH.map(|half| self.entry.register(half)));
                if is_inherited || self.target.has(Feature::ArchitectedFlatScratch) {
                    return g.eq(base, given);
                }
                match self.resources.map(|resources| resources.flat_scratch_init) {
                    Some(Some(first)) => self.has_wave_offset(base, self.pair(first)),
                    Some(None) => g.bool(false),
                    // Nothing says where its parts arrive, so it only has to be set up somehow.
                    None => g.bool(base != given),
                }
            }
        }
    }

    /// Whether `base` is `start` plus the wave's offset. Without a descriptor, any SGPR that could
    /// hold the offset will do.
    fn has_wave_offset(&self, base: Term, start: Term) -> Term {
        let g = self.g;
        let candidates: Vec<u16> = match self.resources {
            Some(resources) => resources.wave_offset.iter().map(|it| it.index).collect(),
            None => (0..=LAST_WAVE_OFFSET).collect(),
        };
        g.any(candidates.into_iter().map(|index| {
            let offset = self.entry.register(Location::Scalar(index));
            g.eq(base, g.add(start, g.zext(offset, 64)))
        }))
    }

    /// The first two registers of a run, as they were on entry.
    fn pair(&self, run: Register) -> Term {
        let words = Location::of(run).take(2).map(|at| self.entry.register(at));
        self.g.join(&words.collect::<Vec<_>>())
    }
}
