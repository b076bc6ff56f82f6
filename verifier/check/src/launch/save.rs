//! Writes a launch, and the outputs of one, as files.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use negzero_ir::{Function, Type};
use negzero_semantics::{Buffer, Given, Launch, format_of};
use serde_json::Value;

use super::arrays;
use super::file::{Argument, Written, leaves_of};

/// A buffer's name is the user's text, which must not lead out of the folder or meet another's.
fn file_name(launch: &Launch, position: usize) -> String {
    let plain = |buffer: &Buffer| {
        buffer
            .name
            .replace(|it: char| !it.is_ascii_alphanumeric(), "_")
    };
    let own = plain(&launch.buffers[position]);
    let is_alike = |other: &&Buffer| plain(other).eq_ignore_ascii_case(&own);
    match launch.buffers.iter().filter(is_alike).count() {
        1 if (1..100).contains(&own.len()) => format!("{own}.npy"),
        _ => format!("buffer-{position}.npy"),
    }
}

fn scalar(bits: u64, ty: &Type) -> Argument {
    let pattern = Value::from(format!("{bits:#x}"));
    let (kind, value) = match format_of(ty) {
        Some(format) => {
            let number = serde_json::Number::from_f64(format.to_f64(bits));
            (
                format.name().to_owned(),
                number.map_or(pattern, Value::from),
            )
        }
        None if ty.is_ptr() => ("ptr".to_owned(), bits.into()),
        None => (
            format!("i{}", ty.bits()),
            negzero_term::signed(bits, ty.bits().max(2)).into(),
        ),
    };
    Argument {
        scalar: Some(kind),
        value: Some(value),
        ..Argument::default()
    }
}

/// Writes `launch.json` and a `.npy` file for each buffer that has contents. Gives the first one's path.
///
/// # Errors
/// If the folder cannot be written.
pub fn save_launch(folder: &Path, function: &Function, launch: &Launch) -> io::Result<PathBuf> {
    save_outputs(
        folder,
        launch,
        &Vec::from_iter(launch.buffers.iter().map(|it| it.contents.clone())),
    )?;
    let mut is_listed = vec![false; launch.buffers.len()];
    let mut argument = |(&given, ty): (&Given, &Type)| match given {
        Given::Bits(bits) => scalar(bits, ty),
        Given::Lds(offset) => Argument {
            lds: Some("u8".to_owned()),
            offset: Some(offset),
            ..Argument::default()
        },
        Given::Buffer(at) if std::mem::replace(&mut is_listed[at], true) => Argument {
            same_as: Some(launch.buffers[at].name.clone()),
            ..Argument::default()
        },
        Given::Buffer(at) => Argument {
            name: Some(launch.buffers[at].name.clone()),
            buffer: Some(launch.buffers[at].element.name()),
            count: Some(launch.buffers[at].count as u64),
            file: launch.buffers[at]
                .contents
                .as_ref()
                .map(|_| file_name(launch, at).into()),
            ..Argument::default()
        },
    };
    let args = function
        .params
        .iter()
        .zip(&launch.arguments)
        .map(|(param, scalars)| {
            let mut fields = Vec::from_iter(
                scalars
                    .iter()
                    .zip(&leaves_of(function, param))
                    .map(&mut argument),
            );
            match fields.len() {
                1 => fields.remove(0),
                _ => Argument {
                    fields: Some(fields),
                    ..Argument::default()
                },
            }
        });
    let written = Written {
        function: Some(function.name.clone()),
        workgroup: Some(launch.workgroup.to_vec()),
        grid: launch.grid.to_vec(),
        dynamic_lds: Some(launch.dynamic_lds),
        args: args.collect(),
    };
    let path = folder.join("launch.json");
    fs::write(&path, serde_json::to_string_pretty(&written)? + "\n")?;
    Ok(path)
}

/// Writes `NAME.npy` for each buffer that has an entry in `outputs`, and gives the paths.
///
/// # Errors
/// If the folder cannot be written.
pub fn save_outputs(
    folder: &Path,
    launch: &Launch,
    outputs: &[Option<Vec<u8>>],
) -> io::Result<Vec<PathBuf>> {
    fs::create_dir_all(folder)?;
    let given = outputs
        .iter()
        .enumerate()
        .filter_map(|(at, it)| Some((at, it.as_ref()?)));
    let save = |(at, bytes): (usize, &Vec<u8>)| {
        let path = folder.join(file_name(launch, at));
        arrays::write(&path, launch.buffers[at].element, bytes).map(|()| path)
    };
    given.map(save).collect()
}
