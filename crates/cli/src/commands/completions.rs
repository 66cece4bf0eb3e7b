//! `spirula completions`

use super::{COMMANDS, Command};
use crate::args::{Args, TARGET_ENV, Takes};
use crate::failure::Result;
use crate::output;
use spirula::TargetEnv;
use std::process::ExitCode;

pub static COMMAND: Command = Command {
    usage: "bash|zsh|fish|powershell",
    about: "For example, put `source <(spirula completions bash)` in ~/.bashrc.",
    ..Command::new("completions", "Print a shell's completion script", run)
};

fn run(args: Args) -> Result<ExitCode> {
    let script = match &args.operands[..] {
        [shell] if shell == "bash" => bash(),
        [shell] if shell == "zsh" => zsh(),
        [shell] if shell == "fish" => fish(),
        [shell] if shell == "powershell" => powershell(),
        _ => return Err(args.usage_error("expected one shell: bash, zsh, fish or powershell")),
    };
    output::print(&script)?;
    Ok(ExitCode::SUCCESS)
}

fn spaced<'a>(words: impl Iterator<Item = &'a str>) -> String {
    words.collect::<Vec<_>>().join(" ")
}

fn commands() -> String {
    spaced(COMMANDS.iter().map(|command| command.name))
}

fn environments() -> String {
    spaced(TargetEnv::all().map(TargetEnv::name))
}

/// One line for each command, from its name and its flags.
fn cases(line: fn(&str, String) -> String) -> String {
    let flags = |command: &Command| spaced(command.all_flags().map(|flag| flag.name));
    COMMANDS.iter().map(|command| line(command.name, flags(command))).collect()
}

fn bash() -> String {
    let cases = cases(|name, flags| format!("            {name}) words='{flags}' ;;\n"));
    let (commands, environments) = (commands(), environments());
    format!(
        r#"_spirula() {{
    local word=${{COMP_WORDS[COMP_CWORD]#=}} previous=${{COMP_WORDS[COMP_CWORD-1]}} words=
    [[ $previous == = ]] && previous=${{COMP_WORDS[COMP_CWORD-2]}}
    if ((COMP_CWORD == 1)); then
        words='{commands}'
    elif [[ $previous == --target-env ]]; then
        words='{environments}'
    elif [[ $word == -* ]]; then
        case ${{COMP_WORDS[1]}} in
{cases}        esac
    fi
    COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _spirula spirula
"#
    )
}

fn zsh() -> String {
    let cases = cases(|name, flags| format!("            {name}) compadd -- {flags} ;;\n"));
    let (commands, environments) = (commands(), environments());
    format!(
        r#"#compdef spirula
_spirula() {{
    if ((CURRENT == 2)); then
        compadd -- {commands}
    elif [[ $words[CURRENT-1] == --target-env ]] || compset -P '--target-env='; then
        compadd -- {environments}
    elif [[ $PREFIX == -* ]]; then
        case $words[2] in
{cases}        esac
    else
        _files
    fi
}}
if [[ $funcstack[1] == _spirula ]]; then _spirula "$@"; else compdef _spirula spirula; fi
"#
    )
}

fn fish() -> String {
    let quoted = |text: &str| format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'"));
    let mut script = String::new();
    for command in COMMANDS {
        let (name, summary) = (command.name, quoted(command.summary));
        script +=
            &format!("complete -c spirula -n __fish_use_subcommand -f -a {name} -d {summary}\n");
        for flag in command.all_flags() {
            let style = if flag.name.starts_with("--") { "-l" } else { "-o" };
            let value = match flag.takes {
                _ if flag.name == TARGET_ENV.name => format!(" -x -a '{}'", environments()),
                Takes::Value(_) => " -r".to_owned(),
                _ => String::new(),
            };
            script += &format!(
                "complete -c spirula -n '__fish_seen_subcommand_from {name}' {style} {}{value} -d {}\n",
                flag.name.trim_start_matches('-'),
                quoted(flag.help.split(". ").next().unwrap_or("")),
            );
        }
    }
    script
}

fn powershell() -> String {
    let cases = cases(|name, flags| format!("            '{name}' {{ '{flags}' }}\n"));
    let commands = commands();
    format!(
        r#"Register-ArgumentCompleter -Native -CommandName spirula -ScriptBlock {{
    param($word, $ast)
    $words = if ($ast.CommandElements.Count -le $(if ($word) {{ 2 }} else {{ 1 }})) {{
        '{commands}'
    }} elseif ($word -like '-*') {{
        switch ("$($ast.CommandElements[1])") {{
{cases}        }}
    }}
    if ($words) {{ $words -split ' ' | Where-Object {{ $_ -like "$word*" }} }}
}}
"#
    )
}
