//! Bad input is an error with status 2, and costs no file.

use crate::program::Folder;

const CLAIM: &str = "claim first; const C = 3; for k in 1..3; show k <= C";

#[test]
fn nothing_to_check_is_no_pass() {
    let folder = Folder::new()
        .with("a.claims", CLAIM)
        .with("b.claims", CLAIM)
        .with("empty.claims", "# only a comment\n")
        .with("bare/notes.txt", CLAIM)
        .with("latin.claims", b"show 1 < 2\n# caf\xe9");
    for (line, cause) in [
        ("check", "no claims were given"),
        ("check -", "no claim in stdin"),
        ("check empty.claims", "no claim in empty.claims"),
        ("check bare", "no `.claims` file in bare"),
        ("check missing.claims", "cannot read missing.claims"),
        ("check latin.claims", "not UTF-8 text, at line 2"),
        ("check a.claims b.claims", "the first is at a.claims:1"),
        ("check a.claims --only frist", "did you mean `first`?"),
        ("check a.claims --set c=1", "did you mean `C`?"),
        ("check a.claims --set C=x", "`x`"),
        ("check a.claims --witness '{\"j\": 1}'", "`j`"),
        ("check a.claims --witness b.claims", "b.claims is not JSON"),
        ("check a.claims --alpha 1", "below 1"),
        ("check a.claims --time nan", "number of seconds"),
        ("check a.claims --threads 0", "--threads"),
        ("sharpen K a.claims", "no constant `K`"),
        ("verify a.claims", "a.claims: this is not a report"),
        ("simulate --noise cauchy", "rademacher"),
        ("simulate --of 'er > 1'", "did you mean `err`?"),
        ("simulate --d 2.5", "whole number"),
    ] {
        folder.run(line).assert_refused(cause);
    }
}

#[test]
fn a_failed_run_leaves_files_as_they_were() {
    let folder = Folder::new().with("a.claims", CLAIM).with("old.html", "old").with("old.json", "old");
    folder.run("check -e 'show x < 1' --html old.html -o old.json").assert_refused("`x`");
    folder.run("check a.claims --html a.claims").assert_refused("would replace the claim file");
    folder.run("check a.claims --html nowhere/page.html").assert_refused("cannot write nowhere/page.html");
    assert_eq!(["a.claims", "old.html", "old.json"].map(|name| folder.read(name)), [CLAIM, "old", "old"]);
}

#[test]
fn a_grid_past_the_limit_is_refused() {
    let values = (2..200).map(|value| value.to_string()).collect::<Vec<_>>().join(",");
    Folder::new().run(&format!("simulate --d {values} --n {values}")).assert_refused("limit of 10000 cells");
}

#[cfg(unix)]
#[test]
fn a_folder_is_read_once_in_the_order_of_its_names() {
    let folder = Folder::new();
    for name in ["all/m/.hidden", "all/z", "beside"] {
        std::fs::create_dir_all(folder.path(name)).unwrap();
    }
    let files = ["all/a", "all/m/b", "all/m/.hidden/x", "all/.y", "all/m", "all/z/c", "beside/d"];
    let folder =
        files.iter().fold(folder, |folder, name| folder.with(&format!("{name}.claims"), "show 0 <= 1"));
    let link = |name, target| std::os::unix::fs::symlink(target, folder.path(name)).unwrap();
    link("all/b", "z");
    link("all/m/a-loop", ".");
    link("all/m/broken", "nothing");
    link("all/out", "../beside");
    let report = folder.run("check all --format json").json();
    let read: Vec<_> = report["claims"].as_array().unwrap().iter().map(|claim| &claim["file"]).collect();
    assert_eq!(
        read,
        ["all/a.claims", "all/b/c.claims", "all/m/b.claims", "all/m.claims", "all/out/d.claims"]
    );

    link("all/broken.claims", "nothing");
    folder.run("check all").assert_refused("cannot read all/broken.claims");
}

#[test]
fn the_log_goes_to_standard_error_and_changes_no_result() {
    let folder = Folder::new().with("a.claims", CLAIM);
    let run = |filter| {
        let output = folder.command(&["check", "a.claims"]).env("SPIKECHECK_LOG", filter).output().unwrap();
        (output.stdout, String::from_utf8(output.stderr).unwrap())
    };
    let (results, log) = run("");
    assert_eq!(log, "");
    for (filter, shows) in
        [("debug", true), ("spikecheck::load=trace", true), ("spikecheck::prove=trace", false)]
    {
        let (output, log) = run(filter);
        assert_eq!((&output, log.contains("spikecheck::load: read")), (&results, shows), "{log}");
    }
    for filter in ["debgu", "spikecheck=loud"] {
        assert!(run(filter).1.contains("cannot read SPIKECHECK_LOG"));
    }
}
