//! Files as people have them.

use crate::support::{Folder, PROGRAM, Run, SHADER, binary, words};

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

#[test]
fn every_form_of_a_module_reads_the_same() {
    let crlf = SHADER.replace('\n', "\r\n");
    let hex_words: String = words().iter().map(|word| format!("{word:#010x},\r\n")).collect();
    let hex_bytes: String = binary().iter().map(|byte| format!("{byte:02X} ")).collect();
    let array = format!("// generated\nconst uint32_t code[] = {{\n{hex_words}}};\n");
    let forms = [
        ("big-endian", words().iter().flat_map(|word| word.to_be_bytes()).collect()),
        ("text", SHADER.into()),
        ("no final newline", SHADER.trim_end().into()),
        ("CRLF", crlf.clone().into()),
        ("byte-order mark", format!("\u{feff}{SHADER}").into()),
        ("UTF-16 LE", utf16(&crlf, u16::to_le_bytes)),
        ("UTF-16 BE", utf16(SHADER, u16::to_be_bytes)),
        ("unbroken hex", hex_bytes.replace(' ', "").into()),
        ("hex words", hex_words.into()),
        ("hex bytes", hex_bytes.into()),
        ("C array in UTF-16", utf16(&array, u16::to_le_bytes)),
        ("C array", array.into()),
    ];
    let folder = Folder::new();
    let expected = folder.run("dis in.spv").text();
    for (form, content) in forms {
        folder.write("form", &content);
        assert_eq!(folder.run("dis form").text(), expected, "{form}");
        assert_eq!(folder.pipe("dis", &content).text(), expected, "{form} on standard input");
    }
}

#[test]
fn other_files_are_named_for_what_they_are() {
    let saved_as_text = utf16(&String::from_utf8_lossy(&binary()), u16::to_le_bytes);
    let cases: [(&[u8], &str); 9] = [
        (b"OpNop ; a comment\rOpNop\r", "its lines end in a lone CR"),
        (b"", "the file is empty"),
        (b"; only a comment\n", "it has no instructions"),
        (b"#version 450\nvoid main() {}\n", "it looks like shader source"),
        (b"DXBC\x01\xff\0\0DXIL", "it is a DXIL or DXBC container"),
        (b"version https://git-lfs.github.com/spec/v1\nsize 1\n", "it is a Git LFS pointer"),
        (b"\x89PNG\r\n\x1a\n\0\0", "it does not start with the magic number"),
        (b"hello", "it is not a binary module, assembly text or a hex dump"),
        (&saved_as_text, "it is a binary that was saved as text"),
    ];
    let folder = Folder::new();
    for (content, cause) in cases {
        folder.write("a.spv", content);
        folder.run("dis a.spv").fails_with(&format!("a.spv: not SPIR-V: {cause}"));
    }
}

#[test]
fn broken_files_get_their_name_and_the_cause() {
    let folder = Folder::new();
    folder.run("dis missing.spv").fails_with("missing.spv: cannot read it");
    folder.run("dis .").fails_with(".: cannot read it");
    folder.run("as in.spv").fails_with("in.spv: it is a binary module already");
    folder.pipe("dis", &binary()[..42]).fails_with("<stdin>: the size is not a multiple of 4");
    folder.pipe("dis", &binary()[..44]).fails_with("the module may be cut off");
    folder.pipe("as", b"OpNop\nOpName %a \"gr\xf6\xdfe\"").fails_with("line 2 is not valid UTF-8");
    std::fs::File::create(folder.path("huge")).unwrap().set_len((1 << 30) + 4).unwrap();
    folder.run("dis huge").fails_with("over the size limit of 1 GiB");
}

#[test]
fn an_assembly_error_shows_its_line() {
    let expected = "error: <stdin>:2:15: `Shadr\\u{1b}` is not a value of Capability
 2 |  OpCapability Shadr\\u{1b}
   |               ^^^^^^
";
    assert_eq!(
        Folder::new().pipe("as", b"OpNop\r\n\tOpCapability Shadr\x1b\r\n").stderr(),
        expected
    );
}

#[test]
fn paths_may_have_spaces_dashes_and_any_bytes() {
    #[cfg_attr(not(target_os = "linux"), allow(unused_mut))]
    let mut names = vec![std::ffi::OsString::from("a b/ü c"), "./-".into(), "着色器/ш🐚".into()];
    #[cfg(target_os = "linux")]
    names.push(std::os::unix::ffi::OsStringExt::from_vec(b"\xff\xfe".to_vec()));
    let folder = Folder::new();
    for name in names {
        folder.write(&name, SHADER);
        let mut attached = std::ffi::OsString::from("-o=");
        attached.push(&name);
        Run(folder.command(PROGRAM).arg("as").arg(&name).arg(attached).output().unwrap()).bytes();
        assert_eq!(folder.read(&name), binary());
    }
}

/// Windows has a limit of 260 characters, unless a program asks for more.
#[test]
fn long_paths_are_read_walked_and_written() {
    let folder = Folder::new();
    let deep = format!("{0}/{0}/{0}", "é".repeat(100));
    folder.write(format!("tree/{deep}/a.spv"), binary());
    let expected = folder.run("opt -O in.spv -o -").bytes();
    folder.run("opt -O tree --out-dir out").bytes();
    assert_eq!(folder.read(format!("out/{deep}/a.spv")), expected);
    folder.run(&format!("opt -O tree/{deep}/a.spv -o tree/{deep}/a.spv")).bytes();
    assert_eq!(folder.read(format!("tree/{deep}/a.spv")), expected);
}

/// A stream in text mode would change the first three of these bytes, and end at the last.
#[test]
fn standard_streams_are_binary() {
    let folder = Folder::new();
    assert_eq!(folder.pipe("as -o -", b"!0x1a0a0a0d").bytes()[20..], *b"\r\n\n\x1a");
    // The third word names the tool that made a module, and its version.
    let mut odd = words();
    odd[2] = 0x1a0a_0a0d;
    let listing = folder.pipe("dis", &spirula::to_bytes(&odd)).text();
    assert!(listing.contains("; 2573\n") && listing.ends_with("OpFunctionEnd\n"), "{listing}");
    assert!(!listing.contains('\r'));
}
