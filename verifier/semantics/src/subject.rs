//! What is to be checked, and how it becomes a [`Refinement`].
//!
//! The IR function and the other side, which is machine code or a second IR function, run on the
//! same unknown arguments in one graph. Their results are paired as observations, and their caveats
//! and assumptions are gathered.

use std::mem::take;

use negzero_ir::{FastMath, Function, Type};
use negzero_isa::convention::{Abi, Layout, NarrowFloats};
use negzero_isa::{Feature, Generation, Program, Target};
use negzero_term::{Graph, Term};

use crate::address::AddressSpace;
use crate::boundary::{Boundary, Code};
use crate::caveat::{self, Caveat, CaveatKind};
use crate::dialect::Dialect;
use crate::fact::Assumed;
use crate::freedom::Freedoms;
use crate::ir::{self, Meaning, Setting, interpret};
use crate::kernel::KernelInputs;
use crate::observe::{Comparison, observation};
use crate::surroundings::Surroundings;
use crate::wave::{self, Lanes, Wave};
use crate::{Argument, Place, Refinement, Rule, Unsupported, amdgpu, implied, inputs, pairing};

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
        let surroundings = &self.surroundings(g, lanes, &arguments)?;
        let (mut refinement, source) = self.unsettled((g, wave), surroundings, arguments, lanes)?;
        refinement.settle(g, wave, surroundings.company, (self.function, &source))?;
        Unsupported::if_out_of_work(self.function.line)?;
        Ok(Refinement {
            graph,
            ..refinement
        })
    }

    /// Both sides in the terms of a wave, which are in `g`, and the meaning of the IR.
    pub(crate) fn unsettled<'w>(
        &self,
        (g, wave): (&'w Graph, &'w Wave<'w>),
        surroundings: &Surroundings,
        arguments: Vec<Argument>,
        lanes: Lanes,
    ) -> Result<(Refinement, Meaning), Unsupported> {
        Assumed::of(self.function).for_each(|it| it.settle(g));
        let dialect = self.dialect();
        let (mut source, other) = match self.lowered {
            Lowered::Code {
                program,
                target,
                abi,
                layout,
            } => {
                let is_inferred = self.llvm.is_none();
                let code = Code {
                    program,
                    target,
                    abi,
                    layout,
                    is_inferred,
                };
                let mut boundary =
                    Boundary::new(g, wave, surroundings, self.function, code, &arguments)?;
                let kernel = boundary.kernel();
                let setting = Setting {
                    g,
                    wave,
                    kernel,
                    surroundings,
                    dialect,
                };
                let source = interpret(
                    setting,
                    self.function,
                    boundary.arguments(),
                    Freedoms::default(),
                )?;
                let other = boundary.compare(&source)?;
                (source, other)
            }
            Lowered::Ir { function, .. } => {
                let kernel = &KernelInputs::opaque(g);
                self.against_ir(
                    Setting {
                        g,
                        wave,
                        kernel,
                        surroundings,
                        dialect,
                    },
                    &arguments,
                    function,
                )?
            }
        };
        let impossible = [
            inputs::impossible_ids(g, self.function),
            surroundings.symbols.impossible(g),
            surroundings.impossible_pointers(g, &arguments),
            other.impossible,
        ];
        let impossible = g.any(impossible);
        let mut implied = implied::caveats(g, self.function, dialect, &arguments, &source);
        implied.extend(implied::of_surroundings(
            g,
            self.function,
            surroundings,
            &source,
        ));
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
        assumptions.extend(Assumed::of(self.function).filter_map(|it| it.assumption(g)));
        let unread = self.function.attrs.unread();
        assumptions.extend(unread.map(|key| format!("this version of LLVM ignores \"{key}\"")));
        let undefined = g.or(source.undefined, impossible);
        let limits = [&source.caveats, &other.caveats].map(|side| caveat::unroll_limit(g, side));
        let mut caveats = other.caveats;
        caveats.extend(source.caveats.iter().cloned());
        caveats.retain(|caveat| caveat.kind != CaveatKind::UnrollLimit);
        caveats.extend(implied);
        caveats.extend(implied::unmodelled(g, self.function));
        caveats.push(Caveat::unroll_limit(g.or(limits[0], limits[1])));
        assumptions.extend(source.assumptions.iter().map(|&it| it.to_owned()));
        let spaces = Vec::from_iter(
            source
                .effects
                .iter()
                .filter_map(|it| Some(it.address?.space)),
        );
        if dialect.is_for_code
            && surroundings.tape.is_none()
            && spaces.iter().any(|it| it.is_shared())
        {
            assumptions.push(match surroundings.synchronizes {
                true => "no two threads race for memory".to_owned(),
                false => "no other thread writes the memory that a lane reads or writes".to_owned(),
            });
        }
        // What other threads leave in memory is known only in a given wave, and so is what a
        // kernel's own have written to LDS.
        let involves_others = surroundings.synchronizes
            || surroundings.symbols.is_guessed
            || surroundings.is_kernel && spaces.contains(&AddressSpace::Local);
        let refinement = Refinement {
            arguments,
            formats: source.formats.clone(),
            undefined,
            observations: other.observations,
            envelopes: take(&mut source.freedoms.envelopes),
            choices: take(&mut source.freedoms.choices),
            approximations: take(&mut source.approximations),
            caveats,
            assumptions,
            source_trace: take(&mut source.trace),
            target_trace: other.trace,
            lanes,
            wave_size: wave.size,
            involves_others,
            synchronizes: surroundings.synchronizes,
            other_inputs: Vec::new(),
            graph: Graph::default(),
        };
        Ok((refinement, source))
    }

    pub(crate) fn surroundings(
        &self,
        g: &Graph,
        lanes: Lanes,
        arguments: &[Argument],
    ) -> Result<Surroundings, Unsupported> {
        let (mut sides, mut reads_apertures) = (vec![self.function], false);
        match self.lowered {
            Lowered::Code { program, .. } => reads_apertures = amdgpu::reads_apertures(program),
            Lowered::Ir { function, .. } => {
                let known = self.function.globals();
                if let Some(added) = function
                    .globals()
                    .into_iter()
                    .find(|it| !known.iter().any(|own| own.is_same_as(it)))
                {
                    let construct = format!(
                        "@{}, which is not the same global in the source",
                        added.name
                    );
                    return Err(Unsupported::new(construct, function.line));
                }
                sides.push(function);
            }
        }
        // Before gfx9, code loads the apertures from memory.
        let has_apertures = sides.len() == 2
            || self
                .target()
                .is_some_and(|it| it.generation() >= Generation::Gfx9);
        let with_own_stacks = self
            .target()
            .filter(|it| sides.len() == 1 && it.has(Feature::GlobalScratch));
        let stack_lane =
            with_own_stacks.map(|it| g.zext(wave::lane_unknown(g), it.wave_size().ilog2()));
        let mut surroundings = Surroundings::new(
            g,
            &sides,
            lanes,
            (has_apertures, stack_lane),
            reads_apertures,
        );
        let constants = arguments.iter().filter(|it| it.ty == Type::Ptr(4));
        surroundings.constant_bases = constants.map(|it| it.leaves[0]).collect();
        Ok(surroundings)
    }

    fn against_ir(
        &self,
        setting: Setting,
        arguments: &[Argument],
        target: &Function,
    ) -> Result<(Meaning, Comparison), Unsupported> {
        let Setting {
            g, kernel, dialect, ..
        } = setting;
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
        let inheriting = Dialect {
            inherited_switches: self.function.attrs.fast_math_in(self.llvm),
            ..dialect
        };
        let of_target = Setting {
            dialect: inheriting,
            ..setting
        };
        let mut other = interpret(of_target, target, &scalars, Freedoms::of_target())?;
        let theirs = std::mem::replace(&mut other.freedoms, Freedoms::of_target());
        let freedoms = Freedoms::mirroring(theirs);
        let mut source = interpret(setting, self.function, &scalars, freedoms)?;
        let mut added = ir::additions(g, (self.function, &source), (target, &other), kernel);
        let functions = [self.function, target];
        (added.caveats).extend(implied::added_by_target(
            g, functions, dialect, arguments, &other,
        ));
        added.caveats.extend(implied::unmodelled(g, target));
        added
            .caveats
            .extend(implied::of_internal_globals(g, self.function));
        let modes = [source.mode, other.mode];
        let mut comparison =
            pairing::between_functions(g, setting.surroundings, target, &mut source, other, added)?;
        if modes.iter().any(|it| it.written != 0) {
            let [expected, actual] = modes.map(|it| ir::Lane::defined(g, it.bits));
            (comparison.observations).push(observation(
                Place::Sink {
                    line: modes[0].line,
                },
                None,
                expected,
                actual,
            ));
        }
        Ok((source, comparison))
    }

    pub(crate) fn target(&self) -> Option<&Target> {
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
            is_for_code: abi.is_some(),
            llvm: self.llvm,
            widens_halves: before(Generation::Gfx8)
                && abi.is_some_and(|abi| abi.narrow_floats == NarrowFloats::AsF32),
            limited_angles: before(Generation::Gfx9),
            faulty_fract: target.is_some_and(|target| target.has(Feature::FractBug)),
            unconfirmed_median: before(Generation::Gfx10),
            has_ieee_bit: target.is_none_or(|it| it.has(Feature::IeeeModeBit)),
            version: target.map(Target::version),
            has_bf16_arithmetic: target.is_some_and(|it| it.has(Feature::Bf16Arithmetic)),
            has_wide_buffers: target.is_some_and(|it| it.has(Feature::WideBuffers)),
            generation: target.map(Target::generation),
            inherited_switches: FastMath::empty(),
        }
    }
}
