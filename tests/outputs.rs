//! No output replaces an input, another output, or what a stream already holds.

use std::fs::{self, File};
use std::os::unix::fs::{FileTypeExt, symlink};
use std::process::Command;

use crate::program::{Folder, Run};

const CLAIM: &str = "for k in 1..9; show k^2 < 50; expect refuted";
const WITNESS: &str = r#"{"k": 9}"#;

/// Runs a line of `sh`, in which `spikecheck` is the program.
fn shell(folder: &Folder, line: &str) -> Run {
    let script = format!("spikecheck() {{ \"$0\" \"$@\"; }}; {line}");
    let mut command = Command::new("sh");
    command.current_dir(folder.path("")).args(["-c", &script, env!("CARGO_BIN_EXE_spikecheck")]);
    command.output().unwrap().into()
}

#[test]
fn an_input_is_not_replaced_by_any_name() {
    let folder = Folder::new().with("in.txt", CLAIM).with("case.json", WITNESS);
    let folder = folder.with("all/a.claims", "claim a; show 1 < 2").with("b.txt", "claim b; show 2 < 3");
    symlink("in.txt", folder.path("soft")).unwrap();
    symlink("../b.txt", folder.path("all/b.claims")).unwrap();
    symlink("all/a.claims", folder.path("page")).unwrap();
    fs::hard_link(folder.path("in.txt"), folder.path("hard")).unwrap();
    assert_eq!(folder.run("check in.txt --format json -o r.json").status, 0);
    let contents =
        || ["in.txt", "case.json", "all/a.claims", "b.txt", "r.json"].map(|name| folder.read(name));
    let before = contents();
    for line in [
        "check in.txt -o in.txt",
        "check in.txt --html all/../in.txt",
        "check in.txt -o soft",
        "check soft -o in.txt",
        "check in.txt -o hard",
        "check - -o in.txt < in.txt",
        "check /dev/stdin -o in.txt < in.txt",
        "check in.txt -o /dev/stdout >> in.txt",
        "check all --only a -o b.txt",
        "check all --html page",
        "check in.txt --witness case.json -o ./case.json",
        "check in.txt --witness r.json --format json -o r.json",
        "sharpen C in.txt -o soft",
        "verify r.json -o r.json",
        "verify - -o r.json < r.json",
    ] {
        shell(&folder, &format!("spikecheck {line}")).assert_refused("would replace");
        assert_eq!(contents(), before, "{line}");
    }
}

#[test]
fn two_outputs_are_not_one_file() {
    let folder = Folder::new().with("in.txt", CLAIM).with("old", "old").with("deep/other", "");
    symlink("new", folder.path("soft")).unwrap();
    fs::hard_link(folder.path("old"), folder.path("hard")).unwrap();
    for options in [
        "-o ./new --html new",
        "-o deep/../new --html soft",
        "-o old --html hard",
        "--html old >> old",
        "-o old --html - >> old",
    ] {
        shell(&folder, &format!("spikecheck check in.txt {options}")).assert_refused("the same file");
        assert!(folder.read("old") == "old" && !folder.path("new").exists(), "{options}");
    }
    assert_eq!(folder.run("check in.txt -o /dev/null --html /dev/null").status, 0);
}

#[test]
fn a_dash_is_standard_output() {
    let folder = Folder::new().with("in.txt", CLAIM);
    assert_eq!(folder.run("check in.txt -o -").stdout, folder.run("check in.txt").stdout);
    assert!(folder.run("check in.txt -o text --html -").stdout.contains("<html"));
    assert!(!folder.path("-").exists());
}

#[test]
fn a_stream_keeps_what_it_holds() {
    let folder = Folder::new().with("in.txt", CLAIM);
    let expected = format!("before\n{}after\n", folder.run("check in.txt").stdout);
    for (output, descriptor, redirection) in [
        ("/dev/stdout", 1, ">>"),
        ("/dev/stdout", 1, ">"),
        ("/dev/stderr", 2, ">"),
        ("/dev/fd/3", 3, ">>"),
        ("log", 1, ">>"),
    ] {
        let commands = format!(
            "echo before >&{descriptor}; spikecheck check in.txt -o {output}; echo after >&{descriptor}"
        );
        shell(&folder, &format!("rm -f log; {{ {commands}; }} {descriptor}{redirection} log"));
        assert_eq!(folder.read("log"), expected, "{output} {redirection}");
    }
}

#[test]
fn a_named_pipe_is_written_to() {
    let folder = Folder::new().with("in.txt", CLAIM);
    assert_eq!(shell(&folder, "mkfifo pipe").status, 0);
    let pipe = folder.path("pipe");
    let reader = std::thread::spawn(|| std::io::read_to_string(File::open(pipe).unwrap()).unwrap());
    assert_eq!(folder.run("check in.txt -o pipe").status, 0);
    assert!(folder.path("pipe").metadata().unwrap().file_type().is_fifo());
    assert_eq!(reader.join().unwrap(), folder.run("check in.txt").stdout);
}

#[test]
fn a_link_is_written_through() {
    let folder = Folder::new().with("in.txt", CLAIM).with("deep/old", "old");
    for target in ["old", "new"] {
        let link = format!("deep/to-{target}");
        symlink(target, folder.path(&link)).unwrap();
        assert_eq!(folder.run(&format!("check in.txt -o {link}")).status, 0);
        assert!(folder.path(&link).is_symlink());
        assert_eq!(folder.read(&format!("deep/{target}")), folder.run("check in.txt").stdout);
    }
    symlink("loop", folder.path("loop")).unwrap();
    for output in ["loop", "deep", "none/", "/dev/fd/99"] {
        folder.run(&format!("check in.txt -o {output}")).assert_refused("cannot write");
    }
}
