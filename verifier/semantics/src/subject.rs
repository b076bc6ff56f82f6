//! What is to be checked, and how it becomes a [`Refinement`].
//!
//! The IR function and the other side, which is machine code or a second IR function, run on the
//! same unknown arguments in one graph. Their results are paired as observations, and their caveats
//! and assumptions are gathered.

use negzero_ir::{FastMath, Function};
use negzero_isa::convention::{Abi, Layout, NarrowFloats};
use negzero_isa::{Feature, Generation, Program, Target};
use negzero_term::{Graph, Term};

use crate::address::AddressSpace;
use crate::boundary::Boundary;
use crate::caveat::{self, Caveat, CaveatKind};
use crate::dialect::Dialect;
use crate::freedom::Freedoms;
use crate::ir::{self, Meaning, interpret};
use crate::kernel::KernelInputs;
use crate::observe::{self, Comparison};
use crate::wave::{Lanes, Wave};
use crate::{Argument, Refinement, Rule, Unsupported, implied, inputs};

/// A function, and what claims to compute it.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    /// With `llc`'s global switches among its attributes: see `negzero_ir::Options::apply`.
    pub function: &'a Function,
    pub lowered: Lowered<'a>,
    /// The major version of LLVM whose rules apply. Without one, what any version allows is allowed.
    pub llvm: Option<u32>,
}

/// The side whose results the IR must allow.
#[derive(Clone, Copy, Debug)]
pub enum Lowered<'a> {
    Code {
        program: &'a Program,
        target: &'a Target,
        abi: &'a Abi,
        layout: &'a Layout,
    },
    /// A function of the same signature. The target decides what `llvm.amdgcn` intrinsics do.
    Ir {
        function: &'a Function,
        target: Option<&'a Target>,
    },
}

impl Subject<'_> {
    /// Both sides as terms, for lane 0 alone. With `pinned` values for each scalar of each argument, loops run to
    /// their end.
    pub fn refinement(&self, pinned: Option<&[Vec<u64>]>) -> Result<Refinement, Unsupported> {
        self.refinement_in(Graph::new(), Lanes::Lone, pinned)
    }

    pub(crate) fn refinement_in(
        &self,
        graph: Graph,
        lanes: Lanes,
        pinned: Option<&[Vec<u64>]>,
    ) -> Result<Refinement, Unsupported> {
        let g = &graph;
        let wave = &Wave::new(g, self.target().map_or(64, Target::wave_size));
        let arguments = inputs::arguments(g, self.function, pinned)?;
        let (source, other) = match self.lowered {
            Lowered::Code {
                program,
                target,
                layout,
                ..
            } => {
                let mut boundary =
                    Boundary::new(g, wave, self.function, target, layout, &arguments)?;
                let source = interpret(
                    g,
                    wave,
                    self.function,
                    self.dialect(),
                    boundary.arguments(),
                    boundary.kernel(),
                    Freedoms::default(),
                )?;
                let other = boundary.compare(program, &source)?;
                (source, other)
            }
            Lowered::Ir { function, .. } => self.against_ir(g, wave, &arguments, function)?,
        };
        let impossible = g.or(inputs::impossible_ids(g, self.function), other.impossible);
        let implied = implied::caveats(g, self.function, self.dialect(), &arguments, &source);
        let mut assumptions = other.assumptions;
        if self.dialect().widens_halves
            && source
                .freedoms
                .choices
                .iter()
                .any(|choice| choice.rule == Rule::Quieting)
        {
            assumptions.push(
                "a signalling NaN may be quieted where 16-bit floats travel as f32".to_owned(),
            );
        }
        let unread = self.function.attrs.unread();
        assumptions.extend(unread.map(|key| format!("this version of LLVM ignores \"{key}\"")));
        let undefined = g.or(source.undefined, impossible);
        let limits = [&source.caveats, &other.caveats].map(|side| caveat::unroll_limit(g, side));
        let mut caveats = other.caveats;
        caveats.retain(|caveat| caveat.kind != CaveatKind::UnrollLimit);
        caveats.extend(implied);
        caveats.extend(implied::unmodelled(g, self.function));
        caveats.push(Caveat::unroll_limit(g.or(limits[0], limits[1])));
        let is_shared = |it: &ir::Effect| {
            it.address
                .is_some_and(|it| it.space != AddressSpace::Private)
        };
        if matches!(self.lowered, Lowered::Code { .. }) && source.effects.iter().any(is_shared) {
            assumptions
                .push("no other thread writes the memory that a lane reads or writes".to_owned());
        }
        let mut refinement = Refinement {
            arguments,
            formats: source.formats,
            undefined,
            observations: other.observations,
            envelopes: source.freedoms.envelopes,
            choices: source.freedoms.choices,
            approximations: source.approximations,
            caveats,
            assumptions,
            source_trace: source.trace,
            target_trace: other.trace,
            lanes,
            wave_size: wave.size,
            involves_others: false,
            other_inputs: Vec::new(),
            graph: Graph::default(),
        };
        refinement.settle(g, wave, lanes, &source.effects, self.function.line)?;
        Ok(Refinement {
            graph,
            ..refinement
        })
    }

    fn against_ir(
        &self,
        g: &Graph,
        wave: &Wave,
        arguments: &[Argument],
        target: &Function,
    ) -> Result<(Meaning, Comparison), Unsupported> {
        let parameters = target
            .params
            .iter()
            .map(|param| target.value_type(param.value));
        if target.return_type != self.function.return_type
            || !parameters.eq(arguments.iter().map(|argument| &argument.ty))
        {
            return Err(Unsupported::new(
                "two functions of different signatures",
                target.line,
            ));
        }
        let scalars: Vec<Vec<Term>> = arguments
            .iter()
            .map(|argument| inputs::scalars(g, argument))
            .collect();
        let (dialect, kernel) = (self.dialect(), &KernelInputs::opaque(g));
        let inheriting = Dialect {
            inherited_switches: self.function.attrs.fast_math_in(self.llvm),
            ..dialect
        };
        let mut other = interpret(
            g,
            wave,
            target,
            inheriting,
            &scalars,
            kernel,
            Freedoms::of_target(),
        )?;
        let theirs = std::mem::replace(&mut other.freedoms, Freedoms::of_target());
        let freedoms = Freedoms::mirroring(theirs);
        let mut source = interpret(g, wave, self.function, dialect, &scalars, kernel, freedoms)?;
        let mut added = ir::additions(g, (self.function, &source), (target, &other), kernel);
        let functions = [self.function, target];
        (added.caveats).extend(implied::added_by_target(
            g, functions, dialect, arguments, &other,
        ));
        added.caveats.extend(implied::unmodelled(g, target));
        let comparison = observe::between_functions(g, target, &mut source, other, added)?;
        Ok((source, comparison))
    }

    fn target(&self) -> Option<&Target> {
        match self.lowered {
            Lowered::Code { target, .. } => Some(target),
            Lowered::Ir { target, .. } => target,
        }
    }

    fn dialect(&self) -> Dialect {
        let (target, abi) = match self.lowered {
            Lowered::Code { target, abi, .. } => (Some(target), Some(abi)),
            Lowered::Ir { target, .. } => (target, None),
        };
        let before = |generation| target.is_some_and(|target| target.generation() < generation);
        Dialect {
            llvm: self.llvm,
            widens_halves: before(Generation::Gfx8)
                && abi.is_some_and(|abi| abi.narrow_floats == NarrowFloats::AsF32),
            limited_angles: before(Generation::Gfx9),
            faulty_fract: target.is_some_and(|target| target.has(Feature::FractBug)),
            unconfirmed_median: before(Generation::Gfx10),
            has_ieee_bit: target.is_none() || before(Generation::Gfx12),
            generation: target.map(Target::generation),
            inherited_switches: FastMath::empty(),
        }
    }
}
