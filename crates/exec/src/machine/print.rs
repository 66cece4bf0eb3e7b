//! DebugPrintf, and OpenCL's `printf`.

use super::{Machine, Subgroup};
use crate::error::Result;
use crate::program::Arg;
use crate::program::registers::lanes;
use spirula_scalar::Scalar;

/// The widest field and the most digits that a format can ask for.
const MAX_WIDTH: usize = 100;

impl Machine<'_, '_> {
    pub(super) fn print(&mut self, subgroup: &Subgroup, format: &str, args: &[Arg]) -> Result<()> {
        for lane in lanes(if self.settings.print { subgroup.writers() } else { 0 }) {
            let values = |arg: &Arg| {
                (0..arg.len.min(16)).map(|at| subgroup.registers.scalar(*arg, at, lane)).collect()
            };
            let line = formatted(format, args.iter().map(values));
            self.hold(line.len().div_ceil(size_of::<Option<u64>>()), 1)?;
            self.outcome.printed.push(line);
        }
        Ok(())
    }
}

fn formatted(format: &str, mut args: impl Iterator<Item = Vec<Option<Scalar>>>) -> String {
    let (mut line, mut rest) = (String::new(), format);
    while let Some((text, after)) = rest.split_once('%') {
        let Some(end) = after.find(|c: char| !c.is_ascii_digit() && !".vhl".contains(c)) else {
            break;
        };
        let (options, mut tail) = (&after[..end], after[end..].chars());
        let conversion = tail.next().unwrap_or('%');
        // The 64-bit conversion has two spellings, `%lu` and `%ul`.
        rest =
            tail.as_str().strip_prefix('l').filter(|_| conversion == 'u').unwrap_or(tail.as_str());
        line += text;
        if conversion == '%' {
            line.push('%');
            continue;
        }
        let convert = |value: Option<Scalar>| {
            value.map_or("undefined".into(), |v| converted(v, options, conversion))
        };
        line += &args.next().into_iter().flatten().map(convert).collect::<Vec<_>>().join(", ");
    }
    line + rest
}

fn converted(value: Scalar, options: &str, conversion: char) -> String {
    let sizes = options.split(['v', 'h', 'l']).next().unwrap_or("");
    let (width, digits) = sizes.split_once('.').unwrap_or((sizes, ""));
    let number = |text: &str, default: usize| text.parse().unwrap_or(default).min(MAX_WIDTH);
    let digits = number(digits, 6);
    let text = match conversion {
        'e' | 'E' if value.ty.is_float() => format!("{:.digits$e}", value.to_f64()),
        'f' | 'F' if value.ty.is_float() => format!("{:.digits$}", value.to_f64()),
        _ if value.ty.is_float() => value.to_f64().to_string(),
        'd' | 'i' if value.ty.is_int() => value.signed().to_string(),
        'x' | 'p' => format!("{:x}", value.bits),
        'X' => format!("{:X}", value.bits),
        'c' => char::from(value.bits as u8).into(),
        'o' => format!("{:o}", value.bits),
        _ => value.bits.to_string(),
    };
    let (zeros, width) = (width.starts_with('0') && !text.starts_with('-'), number(width, 0));
    if zeros { format!("{text:0>width$}") } else { format!("{text:>width$}") }
}
