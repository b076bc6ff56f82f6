//! The contents of buffers, in `.npy` files and in raw ones.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read};
use std::path::Path;

use negzero_semantics::{Element, Launch};
use negzero_term::Format;
use npyz::{DType, Endianness, NpyHeader, TypeChar, WriteOptions, WriterBuilder};

/// NumPy's name for a type. It has none for bf16 and fp8, whose bits go as unsigned integers.
fn descriptor(element: Element) -> String {
    let letter = match element {
        Element::Float(Format::F16 | Format::F32 | Format::F64) => 'f',
        Element::Signed(_) => 'i',
        _ => 'u',
    };
    let order = if element.size() == 1 { '|' } else { '<' };
    format!("{order}{letter}{}", element.size())
}

/// How many bytes follow the header, and whether each element has its highest byte first.
fn read_header(file: &mut impl Read, element: Element) -> Result<(u64, bool), String> {
    let header =
        NpyHeader::from_reader(file).map_err(|error| format!("it is no .npy file: {error}"))?;
    let DType::Plain(ty) = header.dtype() else {
        return Err("it holds records, and not numbers".to_owned());
    };
    let is_float = descriptor(element).contains('f');
    // Integers and opaque bytes are taken as bit patterns. `ml_dtypes` saves one fp8 as `f1`.
    let fits = match ty.type_char() {
        TypeChar::Float => is_float,
        TypeChar::Int | TypeChar::Uint | TypeChar::Bool => !is_float,
        TypeChar::RawData => true,
        _ => false,
    };
    if !fits || ty.num_bytes() != Some(element.size()) {
        return Err(format!(
            "it holds `{ty}`, and {} is saved as `{}`",
            element.name(),
            descriptor(element)
        ));
    }
    let size =
        (header.shape().iter()).fold(element.size() as u64, |size, &it| size.saturating_mul(it));
    Ok((size, ty.endianness() == Endianness::Big))
}

/// The bytes of a file of `element`s, in the order in which they lie there. There may be `most`.
pub(super) fn read(path: &Path, element: Element, most: u64) -> Result<Vec<u8>, String> {
    let file = File::open(path).map_err(|error| error.to_string())?;
    let length = file.metadata().map_err(|error| error.to_string())?.len();
    let mut file = BufReader::new(file);
    let (size, is_big_endian) = match path.extension().and_then(|it| it.to_str()) {
        Some(extension) if extension.eq_ignore_ascii_case("npy") => {
            read_header(&mut file, element)?
        }
        Some("npz" | "pt" | "pth" | "safetensors") => {
            return Err("it is an archive; save the one array with `numpy.save`".to_owned());
        }
        _ => (length, false),
    };
    if size > most {
        return Err(format!(
            "it takes the buffers past {} MiB",
            Launch::MOST_BYTES >> 20
        ));
    }
    let mut bytes = Vec::new();
    (file.take(size).read_to_end(&mut bytes)).map_err(|error| error.to_string())?;
    if bytes.starts_with(b"\x93NUMPY") {
        return Err("it is a .npy file, so its name must end in .npy".to_owned());
    }
    if bytes.len() as u64 != size || !bytes.len().is_multiple_of(element.size()) {
        return Err(format!(
            "it ends after {} bytes of data, short of its last {}",
            bytes.len(),
            element.name()
        ));
    }
    if is_big_endian {
        bytes.chunks_mut(element.size()).for_each(<[u8]>::reverse);
    }
    Ok(bytes)
}

pub(super) fn write(path: &Path, element: Element, bytes: &[u8]) -> io::Result<()> {
    fn all<T: npyz::Serialize>(
        path: &Path,
        element: Element,
        bytes: &[u8],
        convert: fn(u64) -> T,
    ) -> io::Result<()> {
        let ty = descriptor(element).parse().map_err(io::Error::other)?;
        let count = bytes.len() / element.size();
        let options = WriteOptions::new()
            .dtype(DType::Plain(ty))
            .shape(&[count as u64]);
        let mut writer = options
            .writer(BufWriter::new(File::create(path)?))
            .begin_nd()?;
        writer.extend((0..count).map(|index| convert(element.get(bytes, index))))?;
        writer.finish()
    }
    match &descriptor(element)[1..] {
        "f2" => all(path, element, bytes, |it| half::f16::from_bits(it as u16)),
        "f4" => all(path, element, bytes, |it| f32::from_bits(it as u32)),
        "f8" => all(path, element, bytes, f64::from_bits),
        "i1" => all(path, element, bytes, |it| it as i8),
        "i2" => all(path, element, bytes, |it| it as i16),
        "i4" => all(path, element, bytes, |it| it as i32),
        "i8" => all(path, element, bytes, |it| it as i64),
        "u1" => all(path, element, bytes, |it| it as u8),
        "u2" => all(path, element, bytes, |it| it as u16),
        "u4" => all(path, element, bytes, |it| it as u32),
        _ => all(path, element, bytes, |it| it),
    }
}
