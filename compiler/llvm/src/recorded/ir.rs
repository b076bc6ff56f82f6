//! The IR that `update_test_checks.py` records.

use std::collections::BTreeSet;

use negzero_ir::{Function, Unsupported, keep_functions, parse_module};

use super::pattern::{Variables, variable};
use super::{Directive, Kind, Lines, Recording, incomplete};

/// Recorded metadata nodes are numbered from here, clear of the test's own.
const FIRST_NODE: usize = 1_000_000;

/// The parts of a test that its recorded functions refer to.
pub struct IrContext<'a> {
    lines: Vec<&'a str>,
    /// Its types, globals, attributes and metadata.
    shared: String,
}

impl<'a> IrContext<'a> {
    /// Takes them from the test's text.
    pub fn new(test: &'a str) -> Self {
        let shared = keep_functions(test, |_| false).unwrap_or_default();
        let shared = shared
            .lines()
            .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with(';'));
        IrContext {
            lines: test.lines().collect(),
            shared: shared.collect::<Vec<_>>().join("\n"),
        }
    }

    /// A function's text from `define` to its opening brace, on one line.
    fn header(&self, function: &Function) -> String {
        let mut header = String::new();
        for line in self.lines.iter().skip(function.line as usize - 1) {
            header = header + " " + line.split(';').next().unwrap_or_default().trim();
            if header.ends_with('{') {
                break;
            }
        }
        header
    }
}

/// The text before `@name`, the name, and the text after it.
pub(super) fn split_at_name(text: &str) -> Option<(&str, &str, &str)> {
    let (start, _) = text
        .match_indices('@')
        .find(|(at, _)| !text[..*at].ends_with('^'))?;
    let rest = &text[start + 1..];
    let end = match rest.strip_prefix('"') {
        Some(quoted) => quoted.find('"')? + 2,
        None => rest.find('(').unwrap_or(rest.len()),
    };
    Some((&text[..start], &rest[..end], &rest[end..]))
}

/// The name of the metadata node that `text` starts with, and the text after it.
fn metadata_node(text: &str) -> Option<(&str, &str)> {
    let numbered = || {
        let digits = text
            .strip_prefix('!')?
            .bytes()
            .take_while(u8::is_ascii_digit)
            .count();
        (digits > 0).then(|| text.split_at(digits + 1))
    };
    variable(text)
        .map(|(name, _, rest)| (name, rest))
        .or_else(numbered)
}

pub(super) fn metadata_definition<'a>(directive: &Directive<'a>) -> Option<(&'a str, &'a str)> {
    let (name, rest) = metadata_node(directive.pattern)?;
    Some((
        name,
        rest.strip_prefix(" = ")
            .filter(|node| node.starts_with("!{"))?,
    ))
}

/// The variable that the script makes of a value's or a block's name.
fn variable_name(name: &str) -> String {
    let prefix = if name.parse::<u32>().is_ok() {
        "TMP"
    } else {
        ""
    };
    let name = name
        .strip_prefix('.')
        .map_or(name.to_owned(), |rest| format!("dot{rest}"));
    format!("{prefix}{}", name.replace(['.', '-'], "_").to_uppercase())
}

/// A pattern without its reference to an attribute group, whose text is not recorded with it.
fn without_group(pattern: &str) -> &str {
    let group = pattern
        .rsplit_once(" #")
        .filter(|(_, group)| !group.contains(')'));
    group.map_or(pattern, |(before, _)| before)
}

/// The names that are used as they are in the IR, and not through a variable.
fn raw_names<'a>(body: &[Directive<'a>]) -> BTreeSet<&'a str> {
    let words = body
        .iter()
        .flat_map(|directive| directive.pattern.split([' ', ',']));
    words.filter_map(|word| word.strip_prefix('%')).collect()
}

impl Recording<'_> {
    /// The recorded output of `opt` for `source`, with the source's function attributes.
    pub fn ir(&self, source: &Function, context: &IrContext) -> Result<Function, Unsupported> {
        let block = self.block(&source.name, source.line)?;
        let (signature, body) = block.split_at(
            1 + block[1..]
                .iter()
                .take_while(|d| d.kind == Kind::Same)
                .count(),
        );
        let mut variables = Variables::default();
        let names = source
            .params
            .iter()
            .map(|param| source.values[param.value.index()].name.as_str());
        variables.renamed = names.map(|name| (variable_name(name), name)).collect();

        let mut text = Lines::starting_at(1);
        text.put(
            block[0].line,
            &header(signature, &context.header(source), &mut variables)?,
        );
        let (mut nodes, raw_names) = (Vec::new(), raw_names(body));
        // What follows the last `-NEXT` line records the module's globals.
        let end = body
            .iter()
            .rposition(|d| d.kind == Kind::Next)
            .map_or(0, |last| last + 1);
        for directive in &body[..end] {
            let label = directive
                .pattern
                .strip_suffix(':')
                .filter(|_| !directive.pattern.contains(' '));
            if directive.kind != Kind::Next
                && label.is_none()
                && !directive.pattern.ends_with(":]]")
            {
                return Err(incomplete(directive.line, "the checks leave a gap"));
            }
            let mut parts = directive.pattern.split(", !");
            let pattern = without_group(parts.next().unwrap_or_default());
            let mut line = match label.filter(|label| !label.contains("[[")) {
                Some(label) if !raw_names.contains(label) => format!("{}:", variable_name(label)),
                _ if pattern.starts_with("#dbg_") || pattern == "}" => continue,
                _ => variables.expand(&Directive {
                    pattern,
                    ..*directive
                })?,
            };
            for (kind, node) in parts.filter_map(|attachment| attachment.split_once(' ')) {
                // Only these change what an instruction means here.
                if let "fpmath" | "range" | "nofpclass" = kind {
                    let node = self.node(kind, node, source);
                    nodes.push(node.ok_or_else(|| {
                        incomplete(directive.line, &format!("!{kind} is not recorded"))
                    })?);
                    line += &format!(", !{kind} !{}", FIRST_NODE + nodes.len());
                }
            }
            text.put(directive.line, &line);
        }
        let last_line = text.line;
        let mut text = text.text + " }\n" + &context.shared;
        for (node, number) in nodes.iter().zip(FIRST_NODE + 1..) {
            text += &format!("\n!{number} = {node}");
        }
        let module = parse_module(&text)
            .map_err(|error| incomplete(error.line.min(last_line), &error.message))?;
        let definition = module.functions.into_iter().next();
        let function = definition
            .ok_or_else(|| incomplete(last_line, "it has no header"))?
            .function?;
        Ok(Function {
            attrs: source.attrs.clone(),
            ..function
        })
    }

    /// A node's text. An unrecorded `!fpmath` can only be the source's, if that has just one.
    fn node(&self, kind: &str, reference: &str, source: &Function) -> Option<String> {
        if let Some(node) = self.metadata.get(metadata_node(reference)?.0) {
            return Some((*node).to_owned());
        }
        let bounds = source
            .instructions()
            .filter_map(|instruction| instruction.fpmath);
        let bounds: BTreeSet<_> = bounds.map(|bound| f64::from(bound).to_bits()).collect();
        let bound = bounds
            .first()
            .filter(|_| kind == "fpmath" && bounds.len() == 1)?;
        Some(format!("!{{float 0x{bound:016X}}}"))
    }
}

/// The recorded header, with the source's text for whatever an older script left out.
fn header<'a>(
    recorded: &[Directive<'a>],
    source: &str,
    variables: &mut Variables<'a>,
) -> Result<String, Unsupported> {
    let malformed = || incomplete(recorded[0].line, "its label is not a function's header");
    let (source_start, name, _) = split_at_name(source).ok_or_else(malformed)?;
    let (start, _, opening) = split_at_name(recorded[0].pattern).ok_or_else(malformed)?;
    if recorded.len() == 1 {
        return Ok(source.to_owned());
    }
    let start = if start.starts_with("define") && !start.contains("{{") {
        start
    } else {
        source_start
    };
    let mut header = format!("{start}@{name}{opening}");
    for directive in &recorded[1..] {
        let pattern = without_group(directive.pattern.trim_end_matches('{').trim_end());
        header += &variables.expand(&Directive {
            pattern,
            ..*directive
        })?;
    }
    Ok(header + " {")
}
