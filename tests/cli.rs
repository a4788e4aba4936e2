//! The commands, as scripts rely on them.

use serde_json::json;

use crate::program::Folder;

const CLAIMS: &str = "
claim mean
  const C = 2
  for x, y in (-inf, inf)
  show C * x * y <= x^2 + y^2

claim known_false
  for k in 1..9
  show k^2 < 50
  expect refuted
";

fn folder() -> Folder {
    Folder::new().with("deep/er/a.claims", CLAIMS).with("deep/notes.txt", "no claim")
}

#[test]
fn claims_come_from_files_folders_texts_and_standard_input() {
    for (line, input) in
        [("deep", ""), ("deep/er/a.claims deep", ""), ("-", CLAIMS), (&format!("-e '{CLAIMS}'"), "")]
    {
        let run = folder().feed(&format!("check {line}"), input);
        assert_eq!((run.status, run.stderr.as_str()), (0, ""));
        assert!(run.stdout.ends_with("2 claims: 1 proved, 1 refuted; all passed\n"), "{run:?}");
        assert!(!run.stdout.contains('\x1b'));
    }
}

#[test]
fn the_json_report_has_the_documented_fields() {
    let run = folder().run("check deep --set C=3 --seed 7 --format json");
    let report = run.json();
    assert_eq!((run.status, &report["version"], &report["seed"]), (1, &json!(1), &json!(7)));
    let fields =
        |index: usize| ["name", "verdict", "passed"].map(|field| report["claims"][index][field].clone());
    assert_eq!(fields(0), [json!("mean"), json!("refuted"), json!(false)]);
    assert_eq!(fields(1), [json!("known_false"), json!("refuted"), json!(true)]);
    assert_eq!(report["claims"][0]["constants"], json!({"C": "3"}));
    assert_eq!(report["claims"][1]["witness"], json!({"k": "8"}));

    assert_eq!(folder().feed("verify -", &run.stdout).status, 0);
    let forged = folder().feed("verify -", &run.stdout.replace(r#""k": "8""#, r#""k": "7""#));
    assert!(forged.status == 1 && forged.stdout.contains("rejected  known_false"), "{forged:?}");
}

#[test]
fn the_printed_command_repeats_a_refutation() {
    for line in
        ["check deep --only mean --set C=2.5 --seed 3", "check -e \"for x in vec(2); show x' * x > x[1]\""]
    {
        let first = folder().run(line);
        let command = first.stdout.split_once("repeat: spikecheck ").unwrap().1;
        assert_eq!((first.status, &first.stdout), (1, &folder().run(command).stdout));
    }
}

#[test]
fn a_witness_comes_from_a_file_or_a_report() {
    let folder = folder().with("case.json", r#"{"x": "1.25", "y": 1}"#);
    assert_eq!(
        folder
            .run("check deep --only mean --set C=3 --witness case.json --format json -o report.json")
            .status,
        1
    );
    let again = folder.run("check deep --only mean --set C=2.5 --witness report.json --format json").json();
    assert_eq!(again["claims"][0]["witness"], json!({"x": "1.25", "y": "1"}));
}

#[test]
fn a_bare_number_in_a_witness_is_not_rounded() {
    let line = r#"check -e 'for x in [0, 2]; show x <= 1' --witness '{"x": 1.00000000000000000001}'"#;
    let report = Folder::new().run(&format!("{line} --format json")).json();
    assert_eq!(report["claims"][0]["witness"], json!({"x": "1.00000000000000000001"}));
}

#[test]
fn the_variables_of_proptest_change_nothing() {
    let run = |variables: &[(&str, &str)]| {
        let text = "for A, B in sym(3); show det(A + B) <= det(A) + det(B)";
        let folder = Folder::new();
        let mut command = folder.command(&["check", "-e", text, "--format", "json"]);
        let output = command.envs(variables.iter().copied()).output().unwrap();
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
    };
    let [plain, _] = run(&[]);
    let variables = [("PROPTEST_RNG_ALGORITHM", "xs"), ("PROPTEST_CASES", "many"), ("PROPTEST_OTHER", "1")];
    assert!(plain.contains("witness"));
    assert_eq!(run(&variables), [plain, String::new()]);
}

#[test]
fn sharpen_reports_the_constant() {
    let run = Folder::new().run("sharpen C -e 'const C = 1; for k in 1..9; show k <= 4 * C' --format json");
    let sharp = &run.json()["claims"][0]["sharp"];
    assert_eq!(
        (run.status, &sharp["const"], &sharp["best"], &sharp["unbounded"]),
        (0, &json!("C"), &json!("least"), &json!(false))
    );
    assert!(sharp["value"].as_str().unwrap().starts_with("2.24999999999"));
}

#[test]
fn simulate_writes_json_and_csv_whatever_the_threads() {
    let line =
        "simulate --d 3,5 --n 50 --nu 2 --noise sphere --trials 3001 --of 'max(err, 0)' --of 'err > rate'";
    let run = |options: &str| Folder::new().run(&format!("{line} {options}"));
    let report = run("--format json --threads 1").json();
    assert_eq!(report, run("--format json --threads 3").json());
    assert_ne!(report["cells"], run("--format json --seed 1").json()["cells"]);
    let cell = &report["cells"][1];
    assert_eq!((&cell["at"]["d"], &cell["trials"]), (&json!(5), &json!(3001)));
    assert!(cell["of"]["err > rate"]["probability"].is_f64());

    let csv = run("--format csv").stdout;
    let rows: Vec<_> = csv::Reader::from_reader(csv.as_bytes()).into_records().map(Result::unwrap).collect();
    let mean = cell["of"]["max(err, 0)"]["mean"].as_f64().unwrap();
    assert_eq!(rows.len(), 4);
    assert!(
        rows[2].iter().any(|it| it == "max(err, 0)") && rows[2].iter().any(|it| it.parse() == Ok(mean)),
        "{csv}"
    );
}

#[test]
fn the_program_carries_the_whole_catalogue() {
    let texts = |claims: Vec<spikecheck::Claim>| -> Vec<String> {
        claims.iter().map(|claim| claim.text().to_owned()).collect()
    };
    let listed = spikecheck::parse(&Folder::new().run("list catalogue").stdout).unwrap();
    assert_eq!(texts(listed), texts(spikecheck::load("claims").unwrap()));
    assert_eq!(Folder::new().run("check --catalogue --only davis_kahan_sharp").status, 0);
}

#[test]
fn a_closed_pipe_ends_the_output_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let folder = folder();
    let output = folder.command(&["check", "deep"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
}

#[cfg(unix)]
#[test]
fn an_interrupt_prints_what_was_decided() {
    use std::io::Read;

    let endless = "claim endless; for A, B in sym(4); show trace(expm(A + B)) <= trace(expm(A) * expm(B))";
    let folder = folder();
    let mut child = folder.command(&["check", "deep", "-e", endless, "--time", "1000"]).spawn().unwrap();
    let mut stdout = child.stdout.take().unwrap();
    stdout.read_exact(&mut [0]).unwrap();
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    let rest = std::io::read_to_string(stdout).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(rest.contains("of 3 claims decided") && !rest.contains("endless"), "{rest}");
}
