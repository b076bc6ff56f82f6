//! The attributes and metadata that cannot change a verdict, each with the reason.
//!
//! Whatever is neither modelled nor listed here is reported by [`Function::unmodelled`].

use crate::{Function, FunctionAttrs};

/// Names, separated by spaces. One that ends in `*` stands for all that start so.
type Names = &'static [&'static str];

/// Attributes of a function that the verifier or the calling conventions read.
const MODELLED: Names = &[
    "memory readnone readonly writeonly argmemonly inaccessiblememonly",
    "inaccessiblemem_or_argmemonly speculatable null_pointer_is_valid",
    "denormal-fp-math denormal-fp-math-f32 amdgpu-ieee amdgpu-dx10-clamp",
    "unsafe-fp-math approx-func-fp-math no-signed-zeros-fp-math no-nans-fp-math no-infs-fp-math",
    "target-cpu target-features InitialPSInputAddr amdgpu-flat-work-group-size amdgpu-no-*",
    "amdgpu-unsafe-fp-atomics negzero-*",
];

const FUNCTION_ATTRIBUTES: Names = &[
    // These steer optimisation, and promise nothing.
    "alwaysinline noinline inlinehint optnone optsize minsize optdebug optforfuzzing cold hot",
    "noduplicate nomerge nooutline noipa flatten noimplicitfloat jumptable no-jump-tables",
    "nonlazybind builtin nobuiltin no-builtins no-builtin-* disable-tail-calls function-inline-*",
    "min-legal-vector-width prefer-vector-width tune-cpu alignstack vscale_range",
    // These rule out unwinding, recursion, `free` and synchronisation, which no verdict needs.
    "nounwind uwtable norecurse nocallback nofree nosync",
    // A proof needs every loop to end, and a counterexample is a run that does.
    "willreturn mustprogress",
    // These restrict what a pass may do to a call. Lanes meet as under maximal convergence anyway.
    "convergent nodivergencesource",
    // LLVM reads this from intrinsics alone, whose poison is modelled.
    "nocreateundeforpoison",
    // The first frees the rounding mode on entry, which is modelled. No verdict speaks of traps.
    "strictfp no-trapping-math",
    // The AMDGPU backend does not read this.
    "less-precise-fpmad",
    // These ask for instrumentation or a frame layout, which is checked like any other code.
    "sanitize_* nosanitize_* disable_sanitizer_instrumentation noprofile skipprofile noredzone",
    "ssp sspreq sspstrong stack-protector-buffer-size frame-pointer warn-stack-size",
    "stackrealign no-realign-stack use-sample-profile profile-sample-accurate",
    "no-inline-line-tables",
    // These budget registers and local memory, or tune the scheduler.
    "amdgpu-waves-per-eu amdgpu-num-vgpr amdgpu-num-sgpr amdgpu-agpr-alloc amdgpu-lds-size",
    "amdgpu-gds-size amdgpu-memory-bound amdgpu-wave-limiter amdgpu-sched-strategy",
    "amdgpu-expert-scheduling-mode amdgpu-max-memory-cluster-dwords amdgpu-unroll-threshold",
    "amdgpu-promote-alloca-* amdgpu-wave-priority-threshold amdgpu-hard-clause-length-limit",
    "amdgpu-post-ra-* amdgpu-calls amdgpu-stack-objects",
    // These inform the runtime, or speak of exports, clusters and hidden arguments, whose
    // contents are unknown inputs.
    "uniform-work-group-size enqueued-block runtime-handle device-init device-fini kernel",
    "amdgpu-implicitarg-num-bytes amdgpu-cluster-dims amdgpu-git-ptr-high amdgpu-color-export",
    "amdgpu-depth-export amdgpu-ps-wqm-outputs omp_target_*",
];

const VALUE_ATTRIBUTES: Names = &[
    // Nothing that is modelled frees or unwinds.
    "nofree dead_on_unwind",
    // The verifier of the IR checks these, or they describe a callee that is refused.
    "immarg elementtype allocalign allocptr",
    // This says that the high bits are undefined, as they are without it.
    "noext",
    // This marks a parameter that stands for a hidden argument, and is passed like any other.
    "amdgpu-hidden-argument",
];

const METADATA: Names = &[
    // These describe the source program, for debuggers, diagnostics and the runtime.
    "dbg DIAssignID srcloc annotation pcsections heapallocsite inline_history kernel_arg_*",
    "vec_type_hint work_group_size_hint type kcfi_type func_sanitize nosanitize section_prefix",
    // These are hints about cost. The promise of a parallel loop is in `!llvm.access.group`.
    "prof unpredictable irr_loop llvm.loop make.implicit nontemporal amdgpu.last.use",
    // These speak of `free`, which is refused, or narrow what a callee may be or a copy must move.
    "callback callsite callee_type memprof alloc_token tbaa.struct nofree llvm.amdgcn.lds.kernel.id",
    // This weakens a fence. Unless it names LDS alone, a proof holds the code to the whole fence.
    "mmra",
    // These are read on atomics, and mean nothing elsewhere.
    "amdgpu.no.remote.memory amdgpu.no.fine.grained.memory amdgpu.ignore.denormal.mode",
    // These say that all lanes agree, and one lane always does.
    "amdgpu.uniform structurizecfg.uniform",
];

fn is_among(names: Names, name: &str) -> bool {
    let mut names = names.iter().flat_map(|line| line.split(' '));
    names.any(|known| match known.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => name == known,
    })
}

pub(crate) fn is_inert_value_attribute(name: &str) -> bool {
    is_among(VALUE_ATTRIBUTES, name)
}

/// `kind` starts with `!`.
pub(crate) fn is_inert_metadata(kind: &str) -> bool {
    is_among(METADATA, kind.trim_start_matches('!'))
}

impl FunctionAttrs {
    /// The attributes that would matter on a call of a known intrinsic. Those that are modelled on
    /// a function do not: they hold of the intrinsic anyway, or LLVM reads them from the caller.
    pub(crate) fn unknown_on_call(&self) -> impl Iterator<Item = &str> {
        let names = self.plain.iter().chain(self.strings.keys());
        names
            .map(|text| text.split('(').next().unwrap_or(text).trim_end())
            .filter(|name| !is_among(MODELLED, name) && !is_among(FUNCTION_ATTRIBUTES, name))
    }
}

impl Function {
    /// Names an attribute or a kind of metadata in this function whose bearing is not known.
    pub fn unmodelled(&self) -> Option<String> {
        let own = (self.attrs.unknown_on_call()).find(|&name| name != "noreturn");
        let noted = self.attrs.get(FunctionAttrs::UNMODELLED);
        (own.map(|name| format!("the attribute `{name}`"))).or(noted.map(str::to_owned))
    }
}
