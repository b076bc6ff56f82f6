//! The YAML documents of a MIR file.
//!
//! They are split by indentation, so that every line of a body keeps its number.

use rustc_hash::FxHashMap;

use super::body::parse_lines;
use super::{Function, Mode};
use crate::{Definition, FunctionAttrs, ParseError, Unsupported, read};

/// A line and its number.
pub(super) type Line<'s> = (u32, &'s str);

/// Reads the machine functions of a `.mir` file, or of `llc -run-pass` output. It is an error if
/// any is malformed. One whose IR function cannot be represented is left out.
pub fn parse_file(text: &str) -> Result<Vec<Function>, ParseError> {
    let (definitions, first_error) = read_file(text)?;
    let functions = definitions.into_iter().flat_map(|it| it.function);
    first_error.map_or(Ok(functions.collect()), Err)
}

/// Like [`parse_file`], but a malformed function costs only itself, unless all are malformed.
pub fn salvage_file(text: &str) -> Result<Vec<Definition<Function>>, ParseError> {
    let (definitions, first_error) = read_file(text)?;
    let is_lost = definitions.iter().all(|it| it.is_malformed);
    first_error.filter(|_| is_lost).map_or(Ok(definitions), Err)
}

/// Every machine function, and what is wrong with the first one that is malformed.
fn read_file(text: &str) -> Result<(Vec<Definition<Function>>, Option<ParseError>), ParseError> {
    let lines = (1..).zip(read::admit(text)?.lines());
    let lines: Vec<Line> = lines.filter(|(_, line)| !line.starts_with('#')).collect();
    let (mut attrs, mut definitions, mut first_error) = (None, Vec::new(), None);
    for document in lines.chunk_by(|_, next| !next.1.starts_with("---")) {
        let is_marker = |line: &Line| line.1.starts_with("---") || line.1.starts_with("...");
        let content: Vec<Line> = document
            .iter()
            .copied()
            .filter(|it| !is_marker(it))
            .collect();
        let opening = document[0].1.strip_prefix("---");
        if attrs.is_none() && opening.is_some_and(|rest| rest.trim().starts_with('|')) {
            attrs = Some(module_attrs(&content)?);
        } else if let Some(first) = content.iter().position(|line| has_content(line.1)) {
            let mut function = Function::default();
            let error = read_function(&content[first..], &mut function).err();
            if let Some(error) = error.clone().filter(|_| function.name.is_empty()) {
                return Err(error);
            }
            // Without its IR function's attributes, the code would mean something else.
            let attrs = match error.clone() {
                Some(ParseError { line, message, .. }) => Err(Unsupported {
                    line,
                    reason: message,
                }),
                None => attrs
                    .as_mut()
                    .and_then(|attrs| attrs.remove(&function.name))
                    .transpose(),
            };
            definitions.push(Definition {
                name: function.name.clone(),
                lines: function.line..=content[content.len() - 1].0,
                function: attrs.map(|attrs| Function {
                    attrs: attrs.unwrap_or_default(),
                    ..function
                }),
                is_malformed: error.is_some(),
            });
            first_error = first_error.or(error);
        }
    }
    Ok((definitions, first_error))
}

fn has_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

/// The attributes of each function of the IR module.
fn module_attrs(
    lines: &[Line],
) -> Result<FxHashMap<String, Result<FunctionAttrs, Unsupported>>, ParseError> {
    let (mut text, mut current) = (String::new(), 1);
    for &(number, line) in lines {
        text.extend((current..number).map(|_| '\n'));
        text += line;
        current = number;
    }
    let definitions = read::read_module(&text)?.0.functions.into_iter();
    Ok(definitions
        .map(|it| (it.name, it.function.map(|function| function.attrs)))
        .collect())
}

/// Fills in `function`, which keeps its name if a later line is malformed.
fn read_function(lines: &[Line], function: &mut Function) -> Result<(), ParseError> {
    let error = |line, message: &str| ParseError {
        line,
        column: 1,
        message: message.to_owned(),
    };
    let mut classes = Vec::new();
    for entry in lines.chunk_by(|_, next| next.1.starts_with([' ', '\t', '-']) || next.1.is_empty())
    {
        let (number, first) = entry[0];
        let (key, value) = first
            .split_once(':')
            .ok_or_else(|| error(number, "expected `key: value`"))?;
        match key.trim() {
            "name" => (function.name, function.line) = (scalar(value).to_owned(), number),
            "body" => function.body = parse_lines(entry[1..].iter().copied())?,
            "registers" => classes = fields(entry).collect(),
            "machineFunctionInfo" => {
                for (line, key, value) in fields(entry) {
                    if let Some(field) = mode_field(&mut function.mode, key) {
                        *field = value
                            .parse()
                            .map_err(|_| error(line, "expected `true` or `false`"))?;
                    }
                }
            }
            _ => {}
        }
    }
    for pair in classes.windows(2) {
        if let [(_, "id", id), (_, "class", class)] = *pair
            && class != "_"
        {
            function
                .body
                .registers
                .entry(id.to_owned())
                .or_default()
                .class = Some(class.to_owned());
        }
    }
    if function.name.is_empty() {
        return Err(error(lines[0].0, "this machine function has no name"));
    }
    Ok(())
}

fn scalar(text: &str) -> &str {
    text.split(" #")
        .next()
        .unwrap_or(text)
        .trim()
        .trim_matches(['\'', '"'])
}

/// The innermost `key: value` pairs of an entry, in block or flow style, with their lines.
fn fields<'s>(entry: &[Line<'s>]) -> impl Iterator<Item = (u32, &'s str, &'s str)> {
    entry
        .iter()
        .filter(|line| has_content(line.1))
        .flat_map(|&(number, line)| {
            let pairs = line
                .split([',', '{', '}'])
                .filter_map(|field| field.split_once(':'));
            pairs.map(move |(key, value)| {
                (number, key.trim_matches([' ', '\t', '-']), scalar(value))
            })
        })
}

fn mode_field<'m>(mode: &'m mut Mode, key: &str) -> Option<&'m mut bool> {
    Some(match key {
        "ieee" => &mut mode.ieee,
        "dx10-clamp" => &mut mode.dx10_clamp,
        "fp32-input-denormals" => &mut mode.f32_input_denormals,
        "fp32-output-denormals" => &mut mode.f32_output_denormals,
        "fp64-fp16-input-denormals" => &mut mode.f64_f16_input_denormals,
        "fp64-fp16-output-denormals" => &mut mode.f64_f16_output_denormals,
        _ => return None,
    })
}
