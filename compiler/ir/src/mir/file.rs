//! The YAML documents of a MIR file.
//!
//! They are split by indentation, so that every line of a body keeps its number.

use rustc_hash::FxHashMap;

use super::body::parse_lines;
use super::{Function, Mode};
use crate::{FunctionAttrs, ParseError, parse_module, read};

/// A line and its number.
pub(super) type Line<'s> = (u32, &'s str);

/// Reads the machine functions of a `.mir` file, or of `llc -run-pass` output.
pub fn parse_file(text: &str) -> Result<Vec<Function>, ParseError> {
    let lines = (1..).zip(read::admit(text)?.lines());
    let lines: Vec<Line> = lines.filter(|(_, line)| !line.starts_with('#')).collect();
    let (mut attrs, mut functions) = (FxHashMap::default(), Vec::new());
    for document in lines.chunk_by(|_, next| !next.1.starts_with("---")) {
        let is_marker = |line: &str| line.starts_with("---") || line.starts_with("...");
        let content: Vec<Line> = document
            .iter()
            .copied()
            .filter(|line| !is_marker(line.1))
            .collect();
        if document[0]
            .1
            .strip_prefix("---")
            .is_some_and(|rest| rest.trim().starts_with('|'))
        {
            attrs = module_attrs(&content)?;
        } else if let Some(first) = content.iter().position(|line| has_content(line.1)) {
            let mut function = parse_function(&content[first..])?;
            function.attrs = attrs.remove(&function.name).unwrap_or_default();
            functions.push(function);
        }
    }
    Ok(functions)
}

fn has_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

/// The attributes of each function of the IR module.
fn module_attrs(lines: &[Line]) -> Result<FxHashMap<String, FunctionAttrs>, ParseError> {
    let (mut text, mut current) = (String::new(), 1);
    for &(number, line) in lines {
        text.extend((current..number).map(|_| '\n'));
        text += line;
        current = number;
    }
    let definitions = parse_module(&text)?.functions.into_iter();
    Ok(definitions
        .filter_map(|d| Some((d.name, d.function.ok()?.attrs)))
        .collect())
}

fn parse_function(lines: &[Line]) -> Result<Function, ParseError> {
    let error = |line, message: &str| ParseError {
        line,
        column: 1,
        message: message.to_owned(),
    };
    let (mut function, mut classes) = (Function::default(), Vec::new());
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
    Ok(function)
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
