//! `--explain`

use crate::args::Args;
use crate::failure::Result;
use crate::json;
use serde_json::{Value, json};
use spirula::{Remark, printable};

/// Turns the remarks on the module with this name into whole lines.
pub type Format = fn(&str, &[Remark]) -> String;

pub fn format(args: &Args) -> Result<Format> {
    match args.text("--explain")? {
        None | Some("") => Ok(text),
        Some("json") => Ok(json),
        Some(other) => {
            Err(args.usage_error(format!("--explain={other}: the only format is `json`")))
        }
    }
}

fn text(name: &str, remarks: &[Remark]) -> String {
    let line = |remark: &Remark| {
        let source = remark.source.as_ref();
        let place =
            source.map_or(name.to_owned(), |source| format!("{}:{}", source.file, source.line));
        let header = remark.header.map_or(String::new(), |id| format!(" %{id}"));
        let Remark { subject, function, message, .. } = remark;
        printable(&format!("{place}: {subject}{header} in {function}: {message}")) + "\n"
    };
    remarks.iter().map(line).collect()
}

fn json(name: &str, remarks: &[Remark]) -> String {
    let object = |remark: &Remark| {
        json!({
            "transformation": remark.transformation,
            "subject": remark.subject,
            "applied": remark.applied,
            "function": remark.function,
            "header": remark.header,
            "file": remark.source.as_ref().map(|source| &source.file),
            "line": remark.source.as_ref().map(|source| source.line),
            "message": remark.message,
        })
    };
    json::line(&json!({ "module": name, "remarks": Value::from_iter(remarks.iter().map(object)) }))
}
