//! Works out small launches of a kernel from its IR.
//!
//! Sizes come from the kernel's attributes, or are guessed. The IR is then run, and each buffer is
//! made as large as its accesses reach, with the type that they move. A wrong guess shows as a
//! fault of the IR, and that launch is dropped.

use std::time::Instant;

use negzero_ir::{Function, InstructionKind, Intrinsic, Type};
use negzero_semantics::{
    Buffer, Element, Given, Launch, Launched, Side, Subject, format_of, largest_group,
    needs_whole_wave, required_group_size, smallest_group,
};
use negzero_term::mask;

use super::file::leaves_of;

/// The most bytes of a buffer.
const LARGEST_BUFFER: u64 = 4 << 20;
/// How far apart the arguments in LDS lie.
const LDS_STRIDE: u32 = 8192;
/// A count that leaves a remainder after a loop is unrolled.
const SMALL_COUNT: u64 = 19;
/// How often the buffers may grow. An index that is read from one shows only once that is there.
const MOST_ROUNDS: u32 = 4;

/// Whether a proof for all launches seldom comes off: the kernel's work-items loop, or work together.
pub(crate) fn is_intricate(function: &Function) -> bool {
    use Intrinsic::{Barrier, BarrierWait, WorkgroupIdX};
    let cooperates = |it: Intrinsic| it.involves_lanes() || matches!(it, Barrier | BarrierWait);
    let is_atomic =
        |it: &negzero_ir::Instruction| matches!(it.kind, InstructionKind::Atomic { .. });
    function.calls_intrinsic(|it| it == WorkgroupIdX)
        && (function.calls_intrinsic(cooperates)
            || needs_whole_wave(function)
            || function
                .with_callees()
                .into_iter()
                .any(|it| it.has_loop() || it.instructions().any(is_atomic)))
}

fn workgroups(function: &Function) -> Vec<[u32; 3]> {
    if let Some(required) = required_group_size(function) {
        return vec![required];
    }
    let largest = largest_group(function);
    let fewest = smallest_group(function);
    // A stated limit is most likely the size, as it is for Triton.
    let mut sizes = Vec::from_iter((largest < 1024 || fewest > 256).then_some(largest));
    sizes.extend(
        [128, 256, 64, 32]
            .into_iter()
            .filter(|it| (fewest..largest).contains(it)),
    );
    let is_square = function.calls_intrinsic(|it| it == Intrinsic::WorkitemIdY);
    let shaped = |items: u32| match is_square && items.is_power_of_two() {
        true => [1 << items.ilog2().div_ceil(2), 1 << (items.ilog2() / 2), 1],
        false => [items, 1, 1],
    };
    sizes.into_iter().map(shaped).collect()
}

/// A launch whose buffers are still empty, and whose integers are all `count`.
fn sketch(function: &Function, workgroup: [u32; 3], grid: [u32; 3], count: u64) -> Option<Launch> {
    let mut launch = Launch {
        workgroup,
        grid,
        dynamic_lds: 0,
        arguments: Vec::new(),
        buffers: Vec::new(),
    };
    for (position, param) in function.params.iter().enumerate() {
        let (leaves, mut scalars) = (leaves_of(function, param), Vec::new());
        for (at, ty) in leaves.iter().enumerate() {
            scalars.push(match (ty, format_of(ty)) {
                (_, Some(format)) => {
                    Given::Bits(format.from_f64(0.3 + 0.37 * ((position + at) % 4) as f64))
                }
                (Type::Ptr(_), _) if function.promises(param.value).readnone => Given::Bits(0),
                (Type::Ptr(0 | 1 | 4), _) if launch.buffers.len() < Launch::MOST_BUFFERS => {
                    let own = &function.values[param.value.index()].name;
                    let is_named = leaves.len() == 1
                        && own.starts_with(char::is_alphabetic)
                        && !own.starts_with("arg");
                    launch.buffers.push(Buffer {
                        name: match (is_named, leaves.len()) {
                            (true, _) => own.clone(),
                            (_, 1) => format!("arg{position}"),
                            _ => format!("arg{position}.{at}"),
                        },
                        element: Element::Unsigned(8),
                        count: param.attrs.dereferenceable.unwrap_or(0).min(LARGEST_BUFFER)
                            as usize,
                        contents: None,
                    });
                    Given::Buffer(launch.buffers.len() - 1)
                }
                (Type::Ptr(3), _) if launch.dynamic_lds < 8 * LDS_STRIDE => {
                    launch.dynamic_lds += LDS_STRIDE;
                    Given::Lds(launch.dynamic_lds - LDS_STRIDE)
                }
                (&Type::Int(width @ (1 | 8 | 16 | 32 | 64)), _) => {
                    Given::Bits(count & mask(width.max(2) - 1))
                }
                _ => return None,
            });
        }
        launch.arguments.push(scalars);
    }
    Some(launch)
}

/// `launch` with buffers and LDS that hold all of the IR's accesses, if it then has no fault.
fn sized(subject: &Subject, mut launch: Launch, deadline: Instant) -> Option<Launch> {
    let has_dynamic_lds =
        (subject.function.globals().iter()).any(|it| it.space == 3 && it.ty.alloc_size() == 0);
    for _ in 0..MOST_ROUNDS {
        // The largest of the small integers that a buffer is filled with.
        let filled = |it: &Buffer| {
            (0..it.size())
                .map(|at| if at % it.element.size() == 0 { 7 } else { 0 })
                .collect()
        };
        let contents = Vec::from_iter(launch.buffers.iter().map(filled));
        let launched = Launched::new(*subject, &launch, Some(deadline)).ok()?;
        let emulation = launched.emulate(&contents, &[Side::Ir]).ok()?;
        let before = launch.clone();
        for ((buffer, element), &extent) in launch
            .buffers
            .iter_mut()
            .zip(emulation.elements())
            .zip(&emulation.extents)
        {
            let size = Some(extent.max(buffer.size() as u64)).filter(|&it| it <= LARGEST_BUFFER)?;
            buffer.element = element.unwrap_or(buffer.element);
            buffer.count = (size as usize).div_ceil(buffer.element.size());
        }
        if has_dynamic_lds {
            launch.dynamic_lds = Some(u64::from(launch.dynamic_lds) + emulation.missing_lds)
                .filter(|&it| it <= 64 << 10)? as u32;
        }
        if launch == before {
            return (emulation.faults.is_empty() && !emulation.stores_only_poison)
                .then_some(launch);
        }
    }
    None
}

/// A few launches on which the IR has no fault, the plainest first.
pub(crate) fn launches_of(subject: Subject, deadline: Instant) -> impl Iterator<Item = Launch> {
    let function = subject.function;
    let groups = |id: Intrinsic| 1 + u32::from(function.calls_intrinsic(|it| it == id));
    let grid = [
        groups(Intrinsic::WorkgroupIdX),
        groups(Intrinsic::WorkgroupIdY),
        1,
    ];
    let mut leaves = function
        .params
        .iter()
        .flat_map(|it| leaves_of(function, it));
    let kinds = if leaves.any(|it| it.is_int()) { 3 } else { 1 };
    (0..kinds).filter_map(move |kind| {
        let shapes = workgroups(function).into_iter();
        let mut shapes = [grid, [1; 3]]
            .into_iter()
            .flat_map(|grid| shapes.clone().map(move |it| (it, grid)))
            .collect::<Vec<_>>();
        shapes.dedup();
        shapes.into_iter().find_map(|(workgroup, grid)| {
            let across = u64::from(workgroup[0] * grid[0]);
            // Sizes that are multiples of 16 let more of Triton's vectorised accesses through.
            let counts = [SMALL_COUNT, across - across.min(64) / 4, 2 * across + 48];
            sized(
                &subject,
                sketch(function, workgroup, grid, counts[kind])?,
                deadline,
            )
        })
    })
}
