//! The unknown inputs that both sides of a check share.
//!
//! Arguments, work-item and work-group ids, and dynamic denormal modes each have a fixed name. The
//! graph gives the same term for the same name, so the IR and the code see the same value. Stored
//! witnesses use these names too.

use negzero_ir::{CallingConv, Denormal, FloatKind, Function, FunctionAttrs, Intrinsic, Type};
use negzero_term::{Format, Graph, Kind, Term};

use crate::Unsupported;
use crate::role::{self, Role};
use crate::types::{leaf_widths, scalar_types};

const AXES: [char; 3] = ['x', 'y', 'z'];

/// Private pointers that a function is given are this wide, which keeps them below its stack.
pub(crate) const PRIVATE_POINTER_BITS: u32 = 19;

/// A parameter, with one unknown for each of its leaves.
#[derive(Clone, Debug)]
pub struct Argument {
    pub name: String,
    pub ty: Type,
    pub leaves: Vec<Term>,
}

pub(crate) fn workitem(g: &Graph, axis: usize) -> Term {
    Role::WorkItemId.variable(g, &format!("workitem.{}", AXES[axis]), 10)
}

pub(crate) fn workgroup(g: &Graph, axis: usize) -> Term {
    Role::WorkGroupId.variable(g, &format!("workgroup.{}", AXES[axis]), 32)
}

/// The number of the wave within its group.
pub(crate) fn wave_id(g: &Graph) -> Term {
    Role::WorkGroupId.variable(g, "wave.id", 5)
}

/// The two denormal bits of MODE that govern `format`, where the caller sets them. The hardware
/// computes bfloat as f32.
pub(crate) fn dynamic_denormals(g: &Graph, format: Format) -> Term {
    let field = if matches!(format, Format::F32 | Format::BF16) {
        "f32"
    } else {
        "f16 and f64"
    };
    g.variable(&format!("denormal mode of {field}"), Kind::Input, 2)
}

/// MODE's four rounding bits on entry. Only a `strictfp` function can be called under another
/// direction than the nearest.
pub(crate) fn rounding(g: &Graph, function: &Function) -> Term {
    let is_called =
        function.calling_conv != CallingConv::Kernel && !function.calling_conv.is_shader();
    match is_called && function.is_strict() && function.calls_intrinsic(Intrinsic::involves_mode) {
        true => g.join(&[g.variable("rounding mode", Kind::Input, 2); 2]),
        false => g.constant(4, 0),
    }
}

/// MODE on entry, as the function's attributes describe it.
pub(crate) fn mode(g: &Graph, function: &Function, has_ieee_bit: bool) -> Term {
    let mut fields = vec![rounding(g, function)];
    for (kind, format) in [
        (FloatKind::Single, Format::F32),
        (FloatKind::Double, Format::F64),
    ] {
        let stated = function.attrs.denormal_mode(kind);
        fields.extend([(stated.input, 0), (stated.output, 1)].map(
            |(denormal, bit)| match denormal {
                Denormal::Dynamic => g.bit(dynamic_denormals(g, format), bit),
                _ => g.bool(denormal != Denormal::PreserveSign),
            },
        ));
    }
    fields
        .extend([function.dx10_clamp(), function.ieee_mode()].map(|it| g.bool(it && has_ieee_bit)));
    g.zext(g.join(&fields), 32)
}

/// An unknown for each scalar of each parameter. With `pinned` values, only pointers are unknown.
pub(crate) fn arguments(
    g: &Graph,
    function: &Function,
    pinned: Option<&[Vec<u64>]>,
) -> Result<Vec<Argument>, Unsupported> {
    let argument = |(position, param): (usize, &negzero_ir::Param)| {
        let value = &function.values[param.value.index()];
        let is_uniform = param.attrs.inreg || function.calling_conv == CallingConv::Kernel;
        let leaves = scalar_types(&value.ty)
            .into_iter()
            .zip(leaf_widths(&value.ty, function.line)?);
        let leaves = leaves.enumerate().map(|(at, (leaf, width))| match pinned {
            Some(values) if !leaf.is_ptr() => g.constant(width, values[position][at]),
            _ => {
                let width = if leaf == Type::Ptr(5) {
                    PRIVATE_POINTER_BITS
                } else {
                    width
                };
                let unknown =
                    Role::Argument.variable(g, &format!("argument {position}.{at}"), width);
                if is_uniform {
                    unknown
                } else {
                    role::per_lane(g, unknown)
                }
            }
        });
        Ok(Argument {
            name: value.name.clone(),
            ty: value.ty.clone(),
            leaves: leaves.collect(),
        })
    };
    function.params.iter().enumerate().map(argument).collect()
}

/// An argument's scalars, each as wide as its type.
pub(crate) fn scalars(g: &Graph, argument: &Argument) -> Vec<Term> {
    argument
        .leaves
        .iter()
        .zip(scalar_types(&argument.ty))
        .map(|(&leaf, ty)| g.zext(leaf, ty.bits()))
        .collect()
}

/// Whether a work-item id is outside what the function's attributes promise.
pub(crate) fn impossible_ids(g: &Graph, function: &Function) -> Term {
    let sizes = |key| -> Vec<u64> {
        let sizes = function
            .attrs
            .get(key)
            .into_iter()
            .flat_map(|list| list.split(','));
        sizes.filter_map(|size| size.trim().parse().ok()).collect()
    };
    let (required, flat) = (
        sizes(FunctionAttrs::WORK_GROUP_SIZE),
        sizes("amdgpu-flat-work-group-size"),
    );
    g.any((0..AXES.len()).filter_map(|axis| {
        let size = required
            .get(axis)
            .or(flat.get(1))
            .filter(|&&size| size < 1024)?;
        Some(g.ule(g.constant(10, *size), workitem(g, axis)))
    }))
}

/// The size of a work-group along each axis, if the function requires one.
pub fn required_group_size(function: &Function) -> Option<[u32; 3]> {
    let sizes = function
        .attrs
        .get(FunctionAttrs::WORK_GROUP_SIZE)?
        .split(',');
    let sizes = sizes.map(|it| it.trim().parse().ok().filter(|it| (1..=1024).contains(it)));
    sizes.collect::<Option<Vec<u32>>>()?.try_into().ok()
}

/// The fewest work-items that a group of this function may have.
pub fn smallest_group(function: &Function) -> u32 {
    let range = function.attrs.get("amdgpu-flat-work-group-size");
    let stated = range.and_then(|it| it.split(',').next()?.trim().parse().ok());
    stated.unwrap_or(1)
}

/// The most work-items that a group of this function may have.
pub fn largest_group(function: &Function) -> u32 {
    let range = function.attrs.get("amdgpu-flat-work-group-size");
    let stated = range.and_then(|it| it.rsplit(',').next()?.trim().parse().ok());
    let required = required_group_size(function).map(|sizes| sizes.iter().product());
    required.or(stated).unwrap_or(1024).clamp(1, 1024)
}
