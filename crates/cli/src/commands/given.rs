//! The flags by which `run`, `verify` and `opt --verify` are given a shader's inputs.

use crate::args::{Args, Flag, Given};
use crate::failure::{Failure, Result};
use crate::input;
use spirula::{Binding, Number, RunOptions, VerifyOptions};
use std::path::Path;

pub const FLAGS: &[Flag] = &[
    Flag::value("--groups", "X[,Y[,Z]]", "Dispatch this many workgroups."),
    Flag::value(
        "--workgroup-size",
        "X[,Y[,Z]]",
        "The size of a workgroup, for an OpenCL kernel that does not fix it.",
    ),
    Flag::value(
        "--buffer",
        "BUFFER=FILE",
        "Fill a buffer with the bytes of FILE. BUFFER is SET.BINDING, such as 0.2, `push` for \
         the push constants, or `record` for the shader record. Repeatable.",
    ),
    Flag::value(
        "--input",
        "NAME=V,V,...",
        "The values of a stage input, by name or location: for all invocations, or for one after \
         the other. Repeatable.",
    ),
    Flag::value(
        "--alias",
        "BUFFER=BUFFER",
        "Make two bindings one buffer, as in a dispatch in place: 0.0=0.1. Repeatable.",
    ),
];

pub const EFFORT: Flag = Flag::value(
    "--effort",
    "N",
    "Spend up to about N million steps on a comparison. The default is 40, or about two seconds.",
);

/// Each use of a flag whose value is `LEFT=RIGHT`.
fn pairs<'a, T>(
    args: &'a Args,
    name: &'static str,
    form: &str,
    parse: impl Fn(&'a str, &'a str) -> Option<T>,
) -> Result<Vec<T>> {
    let one = |given: &'a Given| {
        let text = given.text()?;
        let pair = text.split_once('=').and_then(|(left, right)| parse(left, right));
        pair.ok_or_else(|| {
            Failure::about(format!("{name} {text}"), format_args!("expected {form}"))
        })
    };
    args.all(name).map(one).collect()
}

fn descriptor(text: &str) -> Option<Binding> {
    let (set, binding) = text.split_once('.')?;
    Some(Binding::Descriptor { set: set.parse().ok()?, binding: binding.parse().ok()? })
}

pub fn buffer_files<'a>(args: &'a Args, name: &'static str) -> Result<Vec<(Binding, &'a Path)>> {
    pairs(args, name, "SET.BINDING=FILE or push=FILE", |buffer, file| {
        let binding = match buffer {
            "push" => Binding::PushConstants,
            "record" => Binding::ShaderRecord,
            _ => descriptor(buffer)?,
        };
        Some((binding, Path::new(file)))
    })
}

fn counts(args: &Args, name: &'static str) -> Result<Option<[u32; 3]>> {
    let Some(text) = args.text(name)? else { return Ok(None) };
    match text.split(',').map(|count| count.parse().ok()).collect::<Option<Vec<u32>>>().as_deref() {
        Some(&[x]) => Ok(Some([x, 1, 1])),
        Some(&[x, y]) => Ok(Some([x, y, 1])),
        Some(&[x, y, z]) => Ok(Some([x, y, z])),
        _ => Err(Failure::about(
            format!("{name} {text}"),
            "expected one to three counts, such as 8,8",
        )),
    }
}

/// What [`FLAGS`] give.
pub fn for_run(args: &Args) -> Result<RunOptions> {
    let mut options = RunOptions::default();
    options.groups = counts(args, "--groups")?;
    options.workgroup_size = counts(args, "--workgroup-size")?;
    options.aliases = pairs(args, "--alias", "SET.BINDING=SET.BINDING", |first, second| {
        descriptor(first).zip(descriptor(second))
    })?;
    options.inputs = pairs(args, "--input", "NAME=V,V,..., such as uv=0.5,1", |name, values| {
        Some((name.to_owned(), values.split(',').map(number).collect::<Option<_>>()?))
    })?;
    for (binding, file) in buffer_files(args, "--buffer")? {
        options.buffers.push((binding, input::read_bytes(file)?));
    }
    Ok(options)
}

/// What [`FLAGS`] and [`EFFORT`] give.
pub fn for_verify(args: &Args) -> Result<VerifyOptions> {
    let (given, mut options) = (for_run(args)?, VerifyOptions::default());
    (options.groups, options.workgroup_size) = (given.groups, given.workgroup_size);
    (options.buffers, options.inputs, options.aliases) =
        (given.buffers, given.inputs, given.aliases);
    if let Some(millions) = args.value::<std::num::NonZeroU32>(EFFORT.name)? {
        options.effort = u64::from(millions.get()) * 1_000_000;
    }
    Ok(options)
}

/// `true`, an integer, a float, or the bits of any of them after `0x`.
pub fn number(text: &str) -> Option<Number> {
    let text = text.trim();
    if let Some(digits) = text.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).ok().map(Number::Bits);
    }
    (text.parse().map(Number::Bool).ok())
        .or_else(|| text.parse().map(Number::Unsigned).ok())
        .or_else(|| text.parse().map(Number::Signed).ok())
        .or_else(|| text.parse().map(Number::Double).ok())
}
