//! Turns FileCheck patterns back into the text that they were made from.

use std::collections::HashMap;

use negzero_ir::Unsupported;

use super::{Directive, incomplete};

/// The text for the variables of one function's checks.
#[derive(Default)]
pub(super) struct Variables<'a> {
    /// What each variable stands for, with its sigil.
    texts: HashMap<&'a str, String>,
    /// Names to use in place of a variable's own.
    pub renamed: HashMap<String, &'a str>,
}

/// A pattern that has no variables.
pub(super) fn literal(directive: &Directive) -> Result<String, Unsupported> {
    expand(directive, |_, _| None)
}

impl<'a> Variables<'a> {
    /// A pattern's text, with a name for each variable that stands for a name.
    pub fn expand(&mut self, directive: &Directive<'a>) -> Result<String, Unsupported> {
        expand(directive, |variable, definition| {
            let name = self.renamed.get(variable).copied().unwrap_or(variable);
            let text = match definition {
                Some("%.*" | "%.+" | "%[0-9]+") => format!("%{name}"),
                Some(".*" | ".+") => name.to_owned(),
                Some(".*:") => return Some(format!("{name}:")),
                Some(_) => return None,
                None => return self.texts.get(variable).cloned(),
            };
            self.texts.insert(variable, text.clone());
            Some(text)
        })
    }
}

/// The name and the definition of the variable that `text` starts with, and the text after it.
pub(super) fn variable(text: &str) -> Option<(&str, Option<&str>, &str)> {
    let inner = text.strip_prefix("[[")?;
    let end = inner
        .find(|c: char| !c.is_ascii_alphanumeric() && !"_$#".contains(c))
        .filter(|&end| end > 0)?;
    let (name, rest) = inner.split_at(end);
    let Some(rest) = rest.strip_prefix(':') else {
        return Some((name, None, rest.strip_prefix("]]")?));
    };
    let mut depth = 0;
    let (end, _) = rest.char_indices().find(|&(_, c)| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        depth < 0
    })?;
    Some((name, Some(&rest[..end]), rest[end..].strip_prefix("]]")?))
}

fn expand<'a>(
    directive: &Directive<'a>,
    mut text_of: impl FnMut(&'a str, Option<&'a str>) -> Option<String>,
) -> Result<String, Unsupported> {
    let unknown = || incomplete(directive.line, "a pattern stands for unknown text");
    let (mut text, mut rest) = (String::new(), directive.pattern);
    while let Some(start) = rest.find(['[', '{']) {
        text += &rest[..start];
        rest = &rest[start..];
        if let Some((name, definition, after)) = variable(rest) {
            text += &text_of(name, definition).ok_or_else(unknown)?;
            rest = after;
        } else if let Some((regex, after)) = rest
            .strip_prefix("{{")
            .and_then(|rest| rest.split_once("}}"))
        {
            text += match regex.trim() {
                "$" | "^" => "",
                "\\[\\[" => "[[",
                "\\[" => "[",
                "[{][{]" => "{{",
                _ => return Err(unknown()),
            };
            rest = after;
        } else if rest.starts_with("{{") || rest.starts_with("[[") && !rest.starts_with("[[[") {
            // FileCheck never takes these as literal text.
            return Err(unknown());
        } else {
            text += &rest[..1];
            rest = &rest[1..];
        }
    }
    Ok(text + rest)
}
