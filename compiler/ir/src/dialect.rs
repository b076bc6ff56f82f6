//! How versions of LLVM differ in the text that they read.
//!
//! From LLVM 23 a function's denormal mode is the attribute `denormal_fpenv`. The parser of text
//! takes the string attributes that it replaced for unknown ones, without a word. Earlier versions
//! refuse the new attribute.

use std::borrow::Cow;

use crate::{DenormalMode, Function, FunctionAttrs};

const FIRST_WITH_FPENV: u32 = 23;

/// What stands before the key of an attribute that the compiler does not read.
const UNREAD: &str = "negzero-unread-";

const DENORMAL_KEYS: [&str; 2] = [FunctionAttrs::DENORMAL, FunctionAttrs::DENORMAL_F32];

/// `text`, with the attributes that this major version ignores renamed, so that the reader gives
/// them no meaning either. Lines keep their numbers.
pub fn as_read_by(text: &str, llvm: Option<u32>) -> Cow<'_, str> {
    if llvm.is_none_or(|llvm| llvm < FIRST_WITH_FPENV) {
        return text.into();
    }
    let rename = |text: String, key: &&str| {
        text.replace(&format!("\"{key}\""), &format!("\"{UNREAD}{key}\""))
    };
    DENORMAL_KEYS.iter().fold(text.to_owned(), rename).into()
}

/// A module of these functions, from which this major version reads their meaning.
pub fn print_module_for(functions: &[Function], llvm: Option<u32>) -> String {
    if llvm.is_none_or(|llvm| llvm < FIRST_WITH_FPENV) {
        return crate::print_module(functions);
    }
    let mut functions = functions.to_vec();
    for Function { attrs, .. } in &mut functions {
        let field = |(key, label): (&str, &str)| {
            let mode = DenormalMode::parse(&attrs.strings.remove(key)?)?;
            let [output, input] = [mode.output, mode.input].map(|it| it.name().replace('-', ""));
            Some(format!("{label}{output}|{input}"))
        };
        let fields = DENORMAL_KEYS.into_iter().zip(["", "float: "]);
        let fields: Vec<String> = fields.filter_map(field).collect();
        if !fields.is_empty() {
            (attrs.plain).insert(format!("denormal_fpenv({})", fields.join(", ")));
        }
    }
    crate::print_module(&functions)
}

impl FunctionAttrs {
    /// The attributes that [`as_read_by`] took the meaning from, by the keys that the text had.
    pub fn unread(&self) -> impl Iterator<Item = &str> {
        (self.strings.keys()).filter_map(|key| key.strip_prefix(UNREAD))
    }
}
