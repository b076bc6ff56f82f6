//! Printing attributes, and the metadata that stands for them.

use super::{list, quoted};
use crate::promises::PROMISES;
use crate::{Constant, FpClass, FunctionAttrs, IntRange, Type, ValueAttrs};

/// Each attribute, followed by a space.
pub(super) fn function_attrs(attrs: &FunctionAttrs) -> String {
    let mut text: String = attrs.plain.iter().map(|word| format!("{word} ")).collect();
    let mut metadata = String::new();
    for (key, value) in &attrs.strings {
        if key.starts_with(PROMISES) {
            // These are printed on their values.
            continue;
        }
        if key == FunctionAttrs::WORK_GROUP_SIZE {
            let sizes = list(value.split(',').map(|size| format!("i32 {size}")));
            metadata = format!("!reqd_work_group_size !{{{sizes}}} ");
        } else if value.is_empty() {
            text += &format!("{} ", quoted(key));
        } else {
            text += &format!("{}={} ", quoted(key), quoted(value));
        }
    }
    text + &metadata
}

/// Each attribute, followed by a space.
pub(super) fn value_attrs(attrs: &ValueAttrs, ty: &Type) -> String {
    let switches = [
        (attrs.inreg, "inreg"),
        (attrs.zeroext, "zeroext"),
        (attrs.signext, "signext"),
        (attrs.noalias, "noalias"),
        (attrs.noundef, "noundef"),
        (attrs.nonnull, "nonnull"),
        (attrs.readonly, "readonly"),
    ];
    let mut words: Vec<_> = switches
        .iter()
        .filter(|s| s.0)
        .map(|s| s.1.to_owned())
        .collect();
    if !attrs.nofpclass.is_empty() {
        let (mut rest, mut classes) = (attrs.nofpclass.bits(), Vec::new());
        for (word, mask) in FpClass::WORDS {
            if rest & mask == mask {
                rest &= !mask;
                classes.push(word);
            }
        }
        words.push(format!("nofpclass({})", classes.join(" ")));
    }
    for range in &attrs.ranges {
        let [start, end] = bounds(range, ty);
        words.push(format!("range({} {start}, {end})", ty.scalar()));
    }
    words.extend(attrs.align.map(|align| format!("align {align}")));
    words.extend(
        attrs
            .dereferenceable
            .map(|bytes| format!("dereferenceable({bytes})")),
    );
    for (word, pointee) in [
        ("sret", &attrs.sret),
        ("byval", &attrs.byval),
        ("byref", &attrs.byref),
    ] {
        words.extend(pointee.as_ref().map(|pointee| format!("{word}({pointee})")));
    }
    words.into_iter().map(|word| word + " ").collect()
}

fn bounds(range: &IntRange, ty: &Type) -> [String; 2] {
    // `range` takes numbers, never `true` and `false`.
    [range.start, range.end]
        .map(|bound| Constant::Int(ty.scalar().bits().max(2), bound).to_string())
}

pub(super) fn range_metadata(ranges: &[IntRange], ty: &Type) -> String {
    let bounds = ranges.iter().flat_map(|range| bounds(range, ty));
    let bounds = list(bounds.map(|bound| format!("{} {bound}", ty.scalar())));
    if ranges.is_empty() {
        String::new()
    } else {
        format!(", !range !{{{bounds}}}")
    }
}

pub(super) fn load_metadata(attrs: &ValueAttrs, ty: &Type) -> String {
    let classes = attrs.nofpclass.bits();
    let nodes = [
        attrs.noundef.then(|| ", !noundef !{}".to_owned()),
        attrs.nonnull.then(|| ", !nonnull !{}".to_owned()),
        attrs
            .align
            .map(|align| format!(", !align !{{i64 {align}}}")),
        attrs
            .dereferenceable
            .map(|bytes| format!(", !dereferenceable !{{i64 {bytes}}}")),
        (classes != 0).then(|| format!(", !nofpclass !{{i32 {classes}}}")),
        Some(range_metadata(&attrs.ranges, ty)),
    ];
    nodes.into_iter().flatten().collect()
}
