//! What a request can ask for. `web/package/src/types.ts` has the shapes of options and results.

use crate::json;
use serde_json::{Value, json};
use spirula::{
    AssembleOptions, Binary, DisassembleOptions, ErrorKind, OptimizeOptions, Pass, TargetEnv,
    ValidateOptions, VerifyOptions, to_bytes,
};
use spirula_spirv::Module;

/// The one pass whose whole result is a report, for which an answer has no place.
const PRINTS: &str = "--analyze-live-input";

/// An error, as the host gets it.
struct Failure(Value);

impl Failure {
    fn new(kind: ErrorKind, message: String) -> Failure {
        let diagnostics = [json!({ "severity": "error", "message": message })];
        Failure(
            json!({ "kind": format!("{kind:?}"), "message": message, "diagnostics": diagnostics }),
        )
    }

    fn bad_option(message: impl Into<String>) -> Failure {
        Failure::new(ErrorKind::BadOption, message.into())
    }
}

impl From<spirula::Error> for Failure {
    fn from(error: spirula::Error) -> Failure {
        Failure(json::error(&error))
    }
}

type Result<T> = std::result::Result<T, Failure>;

/// A value, and the module or text that goes beside it.
type Answer = (Value, Vec<u8>);

pub fn answer(buffers: &[Vec<u8>]) -> Answer {
    let buffer = |index: usize| buffers.get(index).map_or(&[][..], Vec::as_slice);
    let request = serde_json::from_slice(buffer(0)).unwrap_or(Value::Null);
    match perform(&request, buffer(1), buffer(2)) {
        Ok((value, data)) => (json!({ "value": value }), data),
        Err(Failure(error)) => (json!({ "error": error }), Vec::new()),
    }
}

fn perform(request: &Value, input: &[u8], second: &[u8]) -> Result<Answer> {
    let value = |value: Value| (value, Vec::new());
    let data = |data: Vec<u8>| (Value::Null, data);
    let (options, text) = (&request["options"], || String::from_utf8_lossy(input));
    Ok(match request["operation"].as_str().unwrap_or_default() {
        "about" => value(json!({
            "version": env!("CARGO_PKG_VERSION"),
            "passes": Value::from_iter(Pass::all().filter(|it| it.flag != PRINTS).map(json::pass)),
            "targetEnvs": Value::from_iter(TargetEnv::all().map(TargetEnv::name)),
        })),
        "assemble" => data(to_bytes(&spirula::assemble(&text(), &for_assemble(options)?)?)),
        "fromHex" => data(to_bytes(&spirula::from_hex(&text())?)),
        "disassemble" => data(spirula::disassemble(input, &for_disassemble(options)?)?.into()),
        "validate" => {
            spirula::validate(input, &ValidateOptions::default().with_flags(flags(options)?)?)?;
            value(Value::Null)
        }
        "optimize" => {
            let options = OptimizeOptions::default().with_flags(flags(options)?)?;
            if options.passes.iter().any(|pass| pass.flag() == PRINTS) {
                let why = format!("{PRINTS} prints a report: give it to `spirula opt`");
                return Err(Failure::bad_option(why));
            }
            let optimized = spirula::optimize(input, &options)?;
            (json::optimized(&optimized), to_bytes(&optimized.words))
        }
        "verify" => {
            value(json::verification(&spirula::verify(input, second, &for_verify(options)?)?))
        }
        "statistics" => value(spirula::statistics(input)?.iter().map(json::function).collect()),
        "controlFlowGraph" => data(spirula::control_flow_graph(input)?.into()),
        "sources" => value(sources(&input.to_words()?)?),
        other => return Err(Failure::bad_option(format!("there is no operation `{other}`"))),
    })
}

fn sources(words: &[u32]) -> Result<Value> {
    let module = Module::parse(words)
        .map_err(|error| Failure::new(ErrorKind::Malformed, error.to_string()))?;
    let name = |file| module.def(file).map_or_else(String::new, |def| def.string_arg(0));
    let files = module.embedded_sources(|_| true).into_iter();
    Ok(files.map(|(file, text)| json!({ "file": name(file), "text": text })).collect())
}

fn flags(given: &Value) -> Result<Vec<&str>> {
    let words = given.as_array().and_then(|all| all.iter().map(Value::as_str).collect());
    words.ok_or_else(|| Failure::bad_option("the flags must be an array of strings"))
}

/// Gives `set` each field of `options`. It returns `None` for one that it cannot take.
fn each_option(options: &Value, mut set: impl FnMut(&str, &Value) -> Option<()>) -> Result<()> {
    let fields = options.as_object();
    for (name, value) in fields.ok_or(Failure::bad_option("the options must be an object"))? {
        let refused =
            || Failure::bad_option(format!("unknown option or bad value: {name}: {value}"));
        set(name, value).ok_or_else(refused)?;
    }
    Ok(())
}

fn for_assemble(given: &Value) -> Result<AssembleOptions> {
    let mut options = AssembleOptions::default();
    each_option(given, |name, value| {
        match name {
            "targetEnv" => options.target_env = Some(value.as_str()?.parse().ok()?),
            "preserveNumericIds" => options.preserve_numeric_ids = value.as_bool()?,
            _ => return None,
        }
        Some(())
    })?;
    Ok(options)
}

fn for_disassemble(given: &Value) -> Result<DisassembleOptions> {
    let mut options = DisassembleOptions::default();
    each_option(given, |name, value| {
        let switch = match name {
            "header" => &mut options.header,
            "indent" => &mut options.indent,
            "friendlyNames" => &mut options.friendly_names,
            "comments" => &mut options.comments,
            "offsets" => &mut options.offsets,
            "nestedIndent" => &mut options.nested_indent,
            "reorderBlocks" => &mut options.reorder_blocks,
            _ => return None,
        };
        *switch = value.as_bool()?;
        Some(())
    })?;
    Ok(options)
}

fn for_verify(given: &Value) -> Result<VerifyOptions> {
    let mut options = VerifyOptions::default();
    each_option(given, |name, value| {
        let count = || value.as_u64()?.try_into().ok().filter(|&count: &u32| count > 0);
        match name {
            "entry" => options.entry = Some(value.as_str()?.to_owned()),
            "seed" => options.first_seed = value.as_u64()?,
            "seeds" => options.seeds = count()?,
            "effort" => options.effort = u64::from(count()?) * 1_000_000,
            "strictFloats" => options.strict_floats = value.as_bool()?,
            "valuesOnly" => options.values_only = value.as_bool()?,
            _ => return None,
        }
        Some(())
    })?;
    Ok(options)
}
