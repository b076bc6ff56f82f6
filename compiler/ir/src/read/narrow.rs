//! Cutting a module's text down to some of its functions.

use rustc_hash::FxHashSet;

use super::lexer::Kind;
use super::outline::Outline;
use super::{ParseError, admit, attributes};

/// The module's text with only the definitions that `keep` picks by name.
///
/// Other functions become declarations where something still refers to them, and are
/// dropped otherwise. Every line keeps its number.
pub fn keep_functions(text: &str, keep: impl Fn(&str) -> bool) -> Result<String, ParseError> {
    let outline = Outline::new(admit(text)?)?;
    let (text, tokens) = (outline.text, &outline.tokens);
    let removed = outline.functions.iter();
    let removed: Vec<_> = removed
        .filter(|f| !f.is_definition || !keep(&tokens[f.name].name()))
        .collect();

    let mut stays = vec![true; tokens.len()];
    removed
        .iter()
        .for_each(|function| stays[function.tokens.clone()].fill(false));
    let globals = tokens
        .iter()
        .zip(stays)
        .filter(|(token, stays)| *stays && token.kind == Kind::Global);
    let referred: FxHashSet<_> = globals.map(|(token, _)| token.name()).collect();

    let (mut narrowed, mut copied) = (String::new(), 0);
    for function in removed {
        let name = tokens[function.name].name();
        // Unnamed functions must stay consecutively numbered.
        let needed = referred.contains(&name) || name.parse::<u32>().is_ok();
        if needed && !function.is_definition {
            continue;
        }
        let last = tokens[function.tokens.end - 1];
        let start = tokens[function.tokens.start].offset as usize;
        narrowed += &text[copied..start];
        copied = last.offset as usize + last.text.len();
        if needed {
            narrowed += "declare";
            let header = &tokens[function.tokens.start + 1..outline.step(function.name + 1)?];
            for token in header
                .iter()
                .skip_while(|token| attributes::is_linkage(token.text))
            {
                narrowed = narrowed + " " + token.text;
            }
        }
        narrowed.extend(text[start..copied].matches('\n'));
    }
    Ok(narrowed + &text[copied..])
}
