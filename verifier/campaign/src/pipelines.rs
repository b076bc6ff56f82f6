//! The pipelines of `opt` that a campaign runs.

/// The short lists leave a function close to what was generated, so their later passes meet
/// code that the full pipelines would have folded away.
const DEFAULT: [&str; 16] = [
    "default<O2>",
    "instcombine",
    "sroa,early-cse<memssa>,instsimplify",
    "default<O3>",
    "gvn,dse",
    "simplifycfg,instcombine",
    "loop-mssa(licm),loop-unroll,instsimplify",
    "default<O1>",
    "reassociate,early-cse",
    "sccp,correlated-propagation,adce",
    "slp-vectorizer,vector-combine",
    "cgscc(function-attrs),function(instcombine,dse)",
    "mem2reg,jump-threading,simplifycfg",
    "aggressive-instcombine,vector-combine,bdce",
    "attributor",
    "memcpyopt,mldst-motion,gvn,instcombine",
];

/// The first `opt` whose `instcombine` stops with an error if a second run would change anything.
const FIRST_TO_VERIFY_FIXPOINT: u32 = 18;

/// The `-passes` flag for each of `given`, or for each default pipeline if there are none.
pub(crate) fn flags(given: &[String], llvm: u32) -> Vec<String> {
    let defaults = DEFAULT.into_iter().filter(|_| given.is_empty());
    let pipelines = given.iter().map(String::as_str).chain(defaults);
    let flag = |pipeline: &str| match llvm {
        FIRST_TO_VERIFY_FIXPOINT.. => format!("-passes={}", without_fixpoint_check(pipeline)),
        _ => format!("-passes={pipeline}"),
    };
    pipelines.map(flag).collect()
}

/// That check is an aid for LLVM's own tests: it reports a missed fold, and the default pipelines
/// have it off. An `instcombine` that has parameters is left as it is.
fn without_fixpoint_check(pipeline: &str) -> String {
    let parts = pipeline.split_inclusive([',', '(', ')']);
    let part = |part: &str| match part.strip_prefix("instcombine") {
        Some(end @ ("" | "," | ")")) => format!("instcombine<no-verify-fixpoint>{end}"),
        _ => part.to_owned(),
    };
    parts.map(part).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bare_instcombine_loses_its_fixpoint_check() {
        let others = "aggressive-instcombine,instcombine<verify-fixpoint>";
        let given = [format!("function(instcombine),{others}")];
        assert_eq!(flags(&given, 16), [format!("-passes={}", given[0])]);
        assert_eq!(
            flags(&given, 22),
            [format!(
                "-passes=function(instcombine<no-verify-fixpoint>),{others}"
            )]
        );
    }
}
