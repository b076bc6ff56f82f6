//! Layouts for existing code, whose compiler may be unknown.
//!
//! An unknown compiler's conventions are inferred from which registers its code reads, and how.
//! They are never chosen by whether the code then passes.

use negzero_ir::{CallingConv, Function, Intrinsic};

use super::evidence::{Evidence, Position, position_varies};
use super::{
    Abi, Context, Layout, LayoutError, NEWEST_RELEASE, NarrowFloats, OptionalInputs, Piece,
    Selector,
};
use crate::{Feature, Program, Target};

/// One version for each way of assigning SGPRs, most likely first.
const SGPR_GENERATIONS: [(u32, &str); 5] = [
    (22, "21 and later"),
    (20, "20"),
    (19, "19"),
    (18, "18"),
    (17, "17 and earlier"),
];

/// One side of a vote wins only with this many times the votes of the other.
const MAJORITY: usize = 4;

/// The conventions of one compiler run: one RUN line, or one assembly file.
#[derive(Clone, Debug)]
pub struct Conventions {
    target: Target,
    abi: Abi,
    inference: Option<Inference>,
}

#[derive(Clone, Debug)]
struct Inference {
    /// The versions whose assignment of SGPRs fits the code best.
    versions: Vec<(u32, &'static str)>,
    /// The functions disagree about where 16-bit values are.
    positions_conflict: bool,
}

impl Conventions {
    /// The conventions of a known compiler.
    pub fn known(target: &Target, abi: Abi) -> Self {
        Conventions {
            target: target.clone(),
            abi,
            inference: None,
        }
    }

    /// Infers the conventions from all the code of one run. `newer_syntax` says that the IR needs
    /// an LLVM after the newest release.
    pub fn infer(
        code: &[(&Function, &Program)],
        target: &Target,
        selector: Selector,
        newer_syntax: bool,
    ) -> Self {
        if newer_syntax {
            return Self::known(target, Abi::new(NEWEST_RELEASE + 1, selector));
        }
        let mut misfits = [0; SGPR_GENERATIONS.len()];
        let mut votes = Vec::new();
        for &(function, program) in code {
            let evidence = Evidence::new(function, program);
            // Only these have SGPRs that vary, and most functions are not among them.
            let varies = function.calling_conv == CallingConv::Kernel
                || function.params.iter().any(|p| p.attrs.inreg);
            let generations = SGPR_GENERATIONS
                .iter()
                .take(if varies { usize::MAX } else { 1 });
            for ((version, _), total) in generations.zip(&mut misfits) {
                let abi = &Abi::new(*version, selector);
                let context = Context {
                    function,
                    target,
                    abi,
                    descriptor: &program.descriptor,
                };
                match context.layout() {
                    Ok(layout) if varies => *total += evidence.misfits(context, &layout).len(),
                    Ok(layout) => votes.extend(evidence.position(&layout, target)),
                    Err(_) => {}
                }
            }
        }
        let fewest = misfits.iter().min();
        let best = SGPR_GENERATIONS
            .iter()
            .zip(&misfits)
            .filter(|(_, count)| Some(*count) == fewest);
        let versions: Vec<_> = best.map(|(generation, _)| *generation).collect();
        let mut abi = Abi::new(versions[0].0, selector);
        for &(function, program) in code
            .iter()
            .filter(|(f, _)| f.params.iter().any(|p| p.attrs.inreg))
        {
            let context = Context {
                function,
                target,
                abi: &abi,
                descriptor: &program.descriptor,
            };
            let layout = context.layout().ok();
            votes.extend(
                layout
                    .and_then(|layout| Evidence::new(function, program).position(&layout, target)),
            );
        }
        // Which SGPRs a function saves leaves no trace, so ask only for those that all versions do.
        abi.striped_saved_sgprs = true;
        let positions_conflict = !settle_positions(&mut abi, target, &votes);
        let inference = Some(Inference {
            versions,
            positions_conflict,
        });
        Conventions {
            target: target.clone(),
            abi,
            inference,
        }
    }

    pub fn abi(&self) -> &Abi {
        &self.abi
    }

    /// The layout of one function, with its assumptions and any doubt about it.
    pub fn layout(&self, function: &Function, program: &Program) -> Result<Layout, LayoutError> {
        let (target, descriptor) = (&self.target, &program.descriptor);
        let evidence = Evidence::new(function, program);
        let signature = function
            .params
            .iter()
            .map(|param| function.value_type(param.value));
        let has_narrow_values = function.calling_conv != CallingConv::Kernel
            && signature
                .chain([&function.return_type])
                .any(|ty| position_varies(ty, target));

        let mut abi = self.abi.clone();
        let mut layout = Context {
            function,
            target,
            abi: &abi,
            descriptor,
        }
        .layout()?;
        let mut doubt = None;
        if has_narrow_values
            && abi.selector == Selector::GlobalIselWithFallback
            && abi.narrow_floats == NarrowFloats::LowBits
            && !target.has(Feature::Insts16)
        {
            match evidence.position(&layout, target) {
                Some(Position::Wide) => abi.narrow_floats = NarrowFloats::AsF32,
                Some(Position::Low) => {}
                None => {
                    doubt = Some(
                        "the code does not show whether GlobalISel fell back to SelectionDAG"
                            .to_owned(),
                    )
                }
            }
            layout = Context {
                function,
                target,
                abi: &abi,
                descriptor,
            }
            .layout()?;
        }
        let context = Context {
            function,
            target,
            abi: &abi,
            descriptor,
        };
        let reads_launch =
            context.calls(Intrinsic::ImplicitArgPtr) || context.calls(Intrinsic::DispatchPtr);
        if descriptor.is_empty() && reads_launch {
            // Nothing in the code shows where these are, or whether hidden arguments are preloaded.
            let place = "hidden arguments and the dispatch packet are in their usual places";
            layout.assumptions.push(place.to_owned());
            doubt = Some(format!("no kernel descriptor shows that {place}"));
        }
        if function.calling_conv != CallingConv::Kernel && context.reads_absent_id(&layout) {
            doubt = Some("the IR reads an id that its calling convention does not pass".to_owned());
        }
        if let Some(inference) = &self.inference {
            doubt = doubt.or(inference.refine(context, &evidence, &mut layout));
            if has_narrow_values && inference.positions_conflict {
                doubt =
                    Some("the code does not agree on where 16-bit values are passed".to_owned());
            }
        }
        if has_narrow_values {
            layout
                .assumptions
                .push(describe_positions(&abi, target).to_owned());
        }
        // A descriptor is the code's own word on its inputs, so a misfit there is a real fault.
        let misfit = evidence
            .misfits(context, &layout)
            .into_iter()
            .next()
            .filter(|_| descriptor.is_empty());
        let misfit =
            misfit.map(|misfit| format!("{misfit}, against the expected calling convention"));
        let is_trusted = self.inference.is_none() && function.calling_conv != CallingConv::Kernel;
        layout.doubt = (layout.doubt.take())
            .or(doubt)
            .or(misfit.filter(|_| !is_trusted))
            .or(evidence.pixel_input_doubt(&layout));
        Ok(layout)
    }
}

impl Inference {
    /// States what was inferred for this function, and returns a doubt if that is ambiguous.
    fn refine(&self, context: Context, evidence: &Evidence, layout: &mut Layout) -> Option<String> {
        let function = context.function;
        if function.calling_conv == CallingConv::Kernel && context.descriptor.is_empty() {
            let bases: Vec<_> = evidence.kernarg_bases(context).into_iter().collect();
            if let [base] = bases[..] {
                layout.kernarg_pointer = Some(base);
                layout.dispatch_pointer.take_if(|it| *it == base);
                layout.assumptions.push(format!(
                    "the kernarg pointer is {base}, the base of the code's loads of its arguments"
                ));
            }
            let has_zero_fields = context.abi.optional_inputs == OptionalInputs::Used
                && context.target.has(Feature::PackedWorkItemIds);
            if has_zero_fields {
                layout
                    .assumptions
                    .push("unused work-item ids are zero, as through LLVM 18".to_owned());
            }
            if bases.is_empty() && evidence.may_hide_kernarg_pointer() {
                return Some("the code does not show where its kernarg pointer is".to_owned());
            }
        }
        let is_ordinary = matches!(
            function.calling_conv,
            CallingConv::Default | CallingConv::Fast
        );
        if !is_ordinary || !function.params.iter().any(|param| param.attrs.inreg) {
            return None;
        }
        let (_, chosen) = self.versions[0];
        let inreg = function
            .params
            .iter()
            .zip(&layout.params)
            .filter(|(param, _)| param.attrs.inreg);
        if let Some(first) = inreg
            .flat_map(|(_, leaves)| leaves)
            .flatten()
            .find_map(Piece::register)
        {
            let sentence = format!(
                "`inreg` arguments start at {first}, judging by the registers that the code reads"
            );
            layout.assumptions.push(sentence);
        }
        let rival = self.versions[1..].iter().find(|(version, _)| {
            let Abi {
                honours_inreg,
                optional_inputs,
                ..
            } = Abi::new(*version, context.abi.selector);
            let abi = &Abi {
                honours_inreg,
                optional_inputs,
                ..context.abi.clone()
            };
            Context { abi, ..context }
                .layout()
                .is_ok_and(|other| other.params != layout.params)
        });
        rival.map(|(_, rival)| {
            format!("the code fits the `inreg` registers of both LLVM {chosen} and LLVM {rival}")
        })
    }
}

/// Sets where 16-bit values are. The convention that `abi` has stands unless several functions
/// show the other one. Returns false if the votes settle nothing.
fn settle_positions(abi: &mut Abi, target: &Target, votes: &[Position]) -> bool {
    let has_16_bits = target.has(Feature::Insts16);
    if abi.selector != Selector::SelectionDag {
        // GlobalISel has always used the low bits.
        return true;
    }
    let usual = if has_16_bits && !abi.bfloat_in_high_half {
        Position::Low
    } else {
        Position::Wide
    };
    let for_usual = votes.iter().filter(|&&vote| vote == usual).count();
    let against = votes.len() - for_usual;
    let is_unusual = against >= 2 && against >= MAJORITY * for_usual;
    match has_16_bits {
        true => abi.bfloat_in_high_half ^= is_unusual,
        false if is_unusual => abi.narrow_floats = NarrowFloats::Packed,
        _ => {}
    }
    is_unusual || for_usual >= MAJORITY * against
}

fn describe_positions(abi: &Abi, target: &Target) -> &'static str {
    match (target.has(Feature::Insts16), abi.narrow_floats) {
        (true, _) if abi.bfloat_in_high_half => {
            "bfloat is passed in the high half of a register, as by LLVM 16 and 17"
        }
        (true, _) => "bfloat is passed in the low half of a register, as from LLVM 18",
        (_, NarrowFloats::AsF32) => {
            "16-bit floats are passed as f32 values, a register for each lane, as by SelectionDAG through LLVM 22"
        }
        (_, NarrowFloats::LowBits) => {
            "16-bit floats are passed in the low half of a register for each lane, as by GlobalISel through LLVM 22"
        }
        (_, NarrowFloats::Packed) => {
            "16-bit values are passed in halves of registers, as after LLVM 22"
        }
    }
}
