//! Which of a user's functions are worth mutating.

use negzero_check::{Error, Verdict};
use negzero_ir::Function;

use super::Options;
use crate::store::Plan;

/// Those that compute something, and can be checked in the first configuration that takes them.
/// They lose the attributes that would overrule a configuration's target.
pub(super) fn usable(options: &Options, plan: &Plan) -> Result<Vec<Function>, Error> {
    let mut pending = options.originals.clone();
    pending.retain(|function| function.instructions().any(|it| it.result.is_some()));
    for (position, function) in pending.iter_mut().enumerate() {
        function.name = format!("original_{position}");
        function.attrs.strings.remove("target-cpu");
        function.attrs.strings.remove("target-features");
    }
    let mut usable = Vec::new();
    for configuration in &plan.configurations {
        let profile = configuration.profile(&options.compiler);
        let taken = Vec::from_iter(pending.extract_if(.., |it| profile.takes(it)));
        if !taken.is_empty() {
            let checks = configuration.compile(&options.compiler, &taken)?;
            let verdicts = checks.iter().map(|it| it.decide(&options.settings).verdict);
            let checked = taken.into_iter().zip(verdicts);
            usable.extend(
                checked
                    .filter(|it| it.1 != Verdict::Unsupported)
                    .map(|it| it.0),
            );
        }
    }
    Ok(usable)
}
