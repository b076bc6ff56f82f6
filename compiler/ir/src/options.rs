//! The switches of `llc` that change what float code means.

use crate::keyword::keyword_enum;
use crate::{DenormalMode, Function, FunctionAttrs};

keyword_enum! {
    /// The value of `-fp-contract`. Only `fast` changes what the IR allows.
    FpContract {
        Off = "off",
        On = "on",
        Fast = "fast",
    }
}

/// A float switch with a value that `llc` would not take.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{value}` is not a value of -{flag}")]
pub struct OptionError {
    flag: String,
    value: String,
}

/// The global float switches of `llc`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// `-enable-no-signed-zeros-fp-math`
    pub no_signed_zeros: bool,
    /// `-enable-no-nans-fp-math`
    pub no_nans: bool,
    /// `-enable-no-infs-fp-math`
    pub no_infs: bool,
    /// `-enable-unsafe-fp-math`
    pub unsafe_math: bool,
    /// `-enable-approx-func-fp-math`
    pub approx_func: bool,
    /// `-fp-contract`
    pub fp_contract: Option<FpContract>,
    /// `-denormal-fp-math`
    pub denormal: Option<DenormalMode>,
    /// `-denormal-fp-math-f32`
    pub denormal_f32: Option<DenormalMode>,
}

impl Options {
    /// Picks the float switches out of `llc`'s arguments, and ignores the rest.
    pub fn from_flags<S: AsRef<str>>(flags: &[S]) -> Result<Self, OptionError> {
        let mut options = Self::default();
        let mut flags = flags.iter().map(AsRef::as_ref);
        while let Some(flag) = flags.next() {
            let Some(flag) = flag.strip_prefix("--").or_else(|| flag.strip_prefix('-')) else {
                continue;
            };
            let (name, value) = flag
                .split_once('=')
                .map_or((flag, None), |(n, v)| (n, Some(v)));
            let error = |value: &str| OptionError {
                flag: name.to_owned(),
                value: value.to_owned(),
            };
            let switch = || match value.unwrap_or("") {
                "" | "1" | "true" | "True" | "TRUE" => Ok(true),
                "0" | "false" | "False" | "FALSE" => Ok(false),
                other => Err(error(other)),
            };
            // A switch that needs a value may take it from the next argument.
            let mut word = || value.or_else(|| flags.next()).unwrap_or("");
            let mode = |word| DenormalMode::parse(word).ok_or_else(|| error(word));
            match name {
                "enable-no-signed-zeros-fp-math" => options.no_signed_zeros = switch()?,
                "enable-no-nans-fp-math" => options.no_nans = switch()?,
                "enable-no-infs-fp-math" => options.no_infs = switch()?,
                "enable-unsafe-fp-math" => options.unsafe_math = switch()?,
                "enable-approx-func-fp-math" => options.approx_func = switch()?,
                "denormal-fp-math" => options.denormal = Some(mode(word())?),
                "denormal-fp-math-f32" => options.denormal_f32 = Some(mode(word())?),
                "fp-contract" => {
                    let word = word();
                    options.fp_contract =
                        Some(FpContract::from_name(word).ok_or_else(|| error(word))?);
                }
                _ => {}
            }
        }
        Ok(options)
    }

    /// The function with these switches written into its attributes. As in `llc`, an
    /// attribute that the function has already beats the switch.
    pub fn apply(&self, function: &Function) -> Function {
        function.changed_throughout(&|function| self.apply_to_one(function))
    }

    fn apply_to_one(&self, function: &Function) -> Function {
        let switch = |on: bool| on.then(|| "true".to_owned());
        let mode = |mode: Option<DenormalMode>| mode.map(|mode| mode.to_string());
        let settings = [
            (FunctionAttrs::NO_SIGNED_ZEROS, switch(self.no_signed_zeros)),
            (FunctionAttrs::NO_NANS, switch(self.no_nans)),
            (FunctionAttrs::NO_INFS, switch(self.no_infs)),
            (FunctionAttrs::UNSAFE, switch(self.unsafe_math)),
            (FunctionAttrs::APPROX_FUNC, switch(self.approx_func)),
            (
                FunctionAttrs::CONTRACT,
                switch(self.fp_contract == Some(FpContract::Fast)),
            ),
            (FunctionAttrs::DENORMAL, mode(self.denormal)),
            (FunctionAttrs::DENORMAL_F32, mode(self.denormal_f32)),
        ];
        let mut function = function.clone();
        for (key, value) in settings {
            if let Some(value) = value {
                function
                    .attrs
                    .strings
                    .entry(key.to_owned())
                    .or_insert(value);
            }
        }
        function
    }
}
