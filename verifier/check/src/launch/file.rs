//! Reads a launch file, and fits it to a kernel.

use std::path::{Path, PathBuf};

use negzero_ir::{CallingConv, Function, Param, Type};
use negzero_semantics::{
    Buffer, Element, Given, Launch, format_of, largest_group, required_group_size, smallest_group,
};
use negzero_term::mask;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::arrays;
use crate::{Error, Input};

/// An argument as it is written. Exactly one of `buffer`, `lds`, `scalar` and `fields` is there.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Argument {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub buffer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lds: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scalar: Option<String>,
    /// One for each scalar of a vector or a struct.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fields: Option<Vec<Argument>>,
    /// The earlier argument whose buffer this points to as well.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_as: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Written {
    #[serde(default)]
    pub function: Option<String>,
    #[serde(default)]
    pub workgroup: Option<Vec<u32>>,
    pub grid: Vec<u32>,
    #[serde(default)]
    pub dynamic_lds: Option<u32>,
    pub args: Vec<Argument>,
}

/// A launch file, before it is held against a kernel.
#[derive(Clone, Debug)]
pub struct LaunchFile {
    name: String,
    folder: PathBuf,
    written: Written,
}

/// A launch that fits its kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fitted {
    /// The grid, the scalars and the buffers.
    pub launch: Launch,
    /// For each buffer, what a GPU left there, if the file says.
    pub observed: Vec<Option<Vec<u8>>>,
}

/// The types of the scalars that a host gives for a parameter.
pub(super) fn leaves_of(function: &Function, param: &Param) -> Vec<Type> {
    let ty = param.attrs.byref.as_ref();
    ty.unwrap_or(function.value_type(param.value)).leaves()
}

fn element_named(name: &str) -> Result<Element, String> {
    Element::all().find(|it| it.name() == name).ok_or_else(|| {
        let names = Vec::from_iter(Element::all().map(Element::name));
        format!("the type `{name}` is not one of {}", names.join(", "))
    })
}

fn sizes(key: &str, given: &[u32]) -> Result<[u32; 3], String> {
    if !(1..=3).contains(&given.len()) || given.contains(&0) {
        return Err(format!("`{key}` takes one to three sizes, each at least 1"));
    }
    Ok(std::array::from_fn(|axis| {
        given.get(axis).copied().unwrap_or(1)
    }))
}

fn product(sizes: [u32; 3]) -> u64 {
    sizes
        .iter()
        .fold(1, |all, &it| all.saturating_mul(it.into()))
}

/// The bits of a scalar: a number, or text that is a bit pattern, `inf` or `nan`.
fn scalar_bits(kind: &str, value: &Value, ty: &Type) -> Result<u64, String> {
    let (width, format) = (ty.bits(), format_of(ty));
    let fits = match kind {
        "ptr" => ty.is_ptr(),
        "i1" | "bool" => *ty == Type::I1,
        _ => {
            let element = element_named(kind)?;
            !ty.is_ptr() && (element.width(), element.format()) == (width, format)
        }
    };
    if !fits {
        return Err(format!(
            "the launch gives {kind}, and the kernel takes `{ty}`"
        ));
    }
    let text = value.as_str().map_or(value.to_string(), str::to_owned);
    let bits = match (text.strip_prefix("0x"), format) {
        (Some(digits), _) => u64::from_str_radix(digits, 16)
            .ok()
            .filter(|&it| it <= mask(width)),
        (None, Some(format)) => text.parse().ok().map(|it| format.from_f64(it)),
        (None, None) => (value.as_bool().map(i128::from).or(text.parse().ok()))
            .filter(|it| (-(1 << (width - 1))..1 << width).contains(it))
            .map(|it| it as u64 & mask(width)),
    };
    bits.ok_or_else(|| format!("{value} is no value of {kind}"))
}

struct Fitting<'f> {
    file: &'f LaunchFile,
    fitted: Fitted,
    /// For each buffer, whether a `noalias` parameter points to it.
    is_restricted: Vec<bool>,
    bytes: u64,
}

impl Fitting<'_> {
    fn read(&self, path: &Path, element: Element) -> Result<Vec<u8>, String> {
        let path = self.file.folder.join(path);
        let bytes = arrays::read(&path, element, Launch::MOST_BYTES - self.bytes);
        bytes.map_err(|cause| format!("{}: {cause}", path.display()))
    }

    fn buffer(&mut self, name: &str, kind: &str, argument: &Argument) -> Result<Given, String> {
        let element = element_named(kind)?;
        let read =
            |path: &Option<PathBuf>| path.as_ref().map(|it| self.read(it, element)).transpose();
        let (contents, observed) = (read(&argument.file)?, read(&argument.observed)?);
        let counts = [&contents, &observed]
            .map(|it| it.as_ref().map(|it| (it.len() / element.size()) as u64));
        let mut counts = ["count", "file", "observed"]
            .into_iter()
            .zip([argument.count, counts[0], counts[1]])
            .filter_map(|(key, it)| Some((key, it?)));
        let (key, count) = counts
            .next()
            .ok_or("a buffer needs a `count` or a `file`")?;
        if let Some((other, theirs)) = counts.find(|it| it.1 != count) {
            return Err(format!(
                "`{key}` has {count} elements, and `{other}` has {theirs}"
            ));
        }
        self.bytes = self
            .bytes
            .saturating_add(count.saturating_mul(element.size() as u64));
        let buffers = &mut self.fitted.launch.buffers;
        if self.bytes > Launch::MOST_BYTES || buffers.len() == Launch::MOST_BUFFERS {
            return Err(format!(
                "a launch may have {} buffers, of {} MiB together",
                Launch::MOST_BUFFERS,
                Launch::MOST_BYTES >> 20
            ));
        }
        if buffers.iter().any(|it| it.name == name) {
            return Err("an earlier buffer has this name".to_owned());
        }
        buffers.push(Buffer {
            name: name.to_owned(),
            element,
            count: count as usize,
            contents,
        });
        self.fitted.observed.push(observed);
        Ok(Given::Buffer(buffers.len() - 1))
    }

    fn lds(&mut self, kind: &str, argument: &Argument) -> Result<Given, String> {
        let (size, launch) = (element_named(kind)?.size() as u64, &mut self.fitted.launch);
        let offset = argument
            .offset
            .unwrap_or(launch.dynamic_lds.next_multiple_of(16));
        let end = (argument.count.unwrap_or(0).saturating_mul(size)).saturating_add(offset.into());
        if end > Launch::MOST_LDS.into() {
            return Err(format!(
                "it ends past {} KiB of LDS",
                Launch::MOST_LDS >> 10
            ));
        }
        launch.dynamic_lds = launch.dynamic_lds.max(end as u32);
        Ok(Given::Lds(offset))
    }

    fn scalar(
        &mut self,
        name: &str,
        argument: &Argument,
        ty: &Type,
        is_restricted: bool,
    ) -> Result<Given, String> {
        let is_global = matches!(ty, Type::Ptr(0 | 1 | 4));
        let kinds = (
            &argument.buffer,
            &argument.same_as,
            &argument.lds,
            &argument.scalar,
        );
        let given = match (kinds, &argument.value) {
            _ if ty.bits() > 64 => return Err(format!("a launch cannot give a `{ty}`")),
            ((None, None, None, Some(kind)), Some(value)) => return scalar_bits(kind, value, ty).map(Given::Bits),
            ((None, None, None, Some(_)), None) => return Err("a scalar needs a `value`".to_owned()),
            ((None, None, Some(kind), None), None) if *ty == Type::Ptr(3) => return self.lds(kind, argument),
            ((Some(kind), None, None, None), None) if is_global && argument.offset.is_none() => self.buffer(name, kind, argument)?,
            ((None, Some(other), None, None), None) if is_global && argument.offset.is_none() => {
                let position = self.fitted.launch.buffers.iter().position(|it| it.name == *other);
                Given::Buffer(position.ok_or(format!("no earlier buffer is named `{other}`"))?)
            }
            ((Some(_), None, None, None) | (None, Some(_), None, None), None) if !is_global => {
                return Err(format!("the launch gives a buffer, and the kernel takes `{ty}`"));
            }
            ((None, None, Some(_), None), None) => return Err(format!("the launch gives LDS, and the kernel takes `{ty}`")),
            _ => return Err("it takes one of `buffer`, `same_as`, `lds` with an `offset`, and `scalar` with a `value`".to_owned()),
        };
        if let Given::Buffer(at) = given {
            match self.is_restricted.get(at) {
                None => self.is_restricted.push(is_restricted),
                Some(&other) if other || is_restricted => {
                    return Err("it shares a buffer, which `noalias` forbids".to_owned());
                }
                Some(_) => {}
            }
        }
        Ok(given)
    }

    fn argument(
        &mut self,
        function: &Function,
        position: usize,
        argument: &Argument,
    ) -> Result<Vec<Given>, String> {
        let param = &function.params[position];
        let name = argument
            .name
            .clone()
            .unwrap_or_else(|| format!("arg{position}"));
        let mut fit = || match (&argument.fields, &leaves_of(function, param)[..]) {
            (None, [ty]) => Ok(vec![self.scalar(
                &name,
                argument,
                ty,
                param.attrs.noalias,
            )?]),
            (Some(fields), types) if fields.len() == types.len() => {
                let field = |(at, (field, ty)): (usize, (&Argument, _))| {
                    let own = field.name.clone().unwrap_or_else(|| format!("{name}.{at}"));
                    self.scalar(&own, field, ty, false)
                        .map_err(|cause| format!("field {}: {cause}", at + 1))
                };
                fields.iter().zip(types).enumerate().map(field).collect()
            }
            (_, types) => Err(format!(
                "the kernel takes {} scalars here; give each in `fields`",
                types.len()
            )),
        };
        fit().map_err(|cause| format!("argument {} (`{name}`): {cause}", position + 1))
    }
}

impl LaunchFile {
    /// Reads the JSON. The files that it names lie relative to it, and are read by [`Self::fit`].
    pub fn read(path: &Path) -> Result<LaunchFile, Error> {
        let input = Input::read(path, None)?;
        let written = serde_json::from_str(&input.text);
        Ok(LaunchFile {
            written: written
                .map_err(|error| input.unusable(format!("this is no launch file: {error}")))?,
            folder: path.parent().unwrap_or(Path::new("")).to_owned(),
            name: input.name,
        })
    }

    /// The kernel that it is for, if it says.
    pub fn function(&self) -> Option<&str> {
        self.written
            .function
            .as_deref()
            .map(|it| it.trim_start_matches('@'))
    }

    /// Gives the size of a group and of its dynamic LDS, for a file that leaves them out.
    pub fn with_defaults(mut self, items: u32, dynamic_lds: u32) -> Self {
        self.written.workgroup.get_or_insert(vec![items]);
        self.written.dynamic_lds.get_or_insert(dynamic_lds);
        self
    }

    fn shape(&self, function: &Function) -> Result<Launch, String> {
        let (written, required) = (&self.written, required_group_size(function));
        let workgroup = written
            .workgroup
            .as_ref()
            .map(|it| sizes("workgroup", it))
            .transpose()?;
        let workgroup = workgroup.or(required).ok_or("it needs a `workgroup`")?;
        let (grid, items) = (sizes("grid", &written.grid)?, product(workgroup));
        let fewest = u64::from(smallest_group(function));
        let dynamic_lds = written.dynamic_lds.unwrap_or(0);
        if let Some(required) = required.filter(|&it| it != workgroup) {
            Err(format!(
                "`workgroup` is {workgroup:?}, and the kernel requires {required:?}"
            ))
        } else if !(fewest..=largest_group(function).into()).contains(&items) {
            Err(format!(
                "`workgroup` has {items} work-items, and the kernel allows {fewest} to {}",
                largest_group(function)
            ))
        } else if product(grid).saturating_mul(items) > Launch::MOST_ITEMS
            || grid[1].max(grid[2]) > u16::MAX.into()
        {
            Err(format!(
                "`grid` counts work-groups; a launch may have {} work-items, and 65535 groups along y and z",
                Launch::MOST_ITEMS
            ))
        } else if dynamic_lds > Launch::MOST_LDS {
            Err(format!(
                "`dynamic_lds` is past {} KiB",
                Launch::MOST_LDS >> 10
            ))
        } else {
            Ok(Launch {
                workgroup,
                grid,
                dynamic_lds,
                arguments: Vec::new(),
                buffers: Vec::new(),
            })
        }
    }

    fn fitted(&self, function: &Function) -> Result<Fitted, String> {
        let (name, given) = (&function.name, &self.written.args);
        if function.calling_conv != CallingConv::Kernel {
            return Err(format!("@{name} is no kernel"));
        }
        let shape = self.shape(function)?;
        let mut fitting = Fitting {
            file: self,
            fitted: Fitted {
                launch: Launch {
                    dynamic_lds: 0,
                    ..shape.clone()
                },
                observed: Vec::new(),
            },
            is_restricted: Vec::new(),
            bytes: 0,
        };
        for (position, param) in function.params.iter().enumerate() {
            let scalars = match given.get(position) {
                Some(argument) => fitting.argument(function, position, argument)?,
                // Triton adds pointers of its own at the end, which most kernels do not use.
                None if function.promises(param.value).readnone => vec![Given::Bits(0)],
                None => {
                    let value = &function.values[param.value.index()];
                    return Err(format!(
                        "argument {} of @{name} (`{} %{}`) is missing",
                        position + 1,
                        value.ty,
                        value.name
                    ));
                }
            };
            fitting.fitted.launch.arguments.push(scalars);
        }
        if let Some(extra) = given.get(function.params.len()) {
            let (count, own) = (
                function.params.len(),
                extra.name.as_deref().unwrap_or("unnamed"),
            );
            return Err(format!(
                "argument {} (`{own}`) is one too many: @{name} takes {count}",
                count + 1
            ));
        }
        let launch = &mut fitting.fitted.launch;
        launch.dynamic_lds = launch.dynamic_lds.max(shape.dynamic_lds);
        Ok(fitting.fitted)
    }

    /// The launch of this kernel.
    ///
    /// # Errors
    /// If an argument or a size does not fit it, or a buffer's file cannot be used.
    pub fn fit(&self, function: &Function) -> Result<Fitted, Error> {
        self.fitted(function).map_err(|cause| Error::Unusable {
            file: self.name.clone(),
            cause,
        })
    }
}
