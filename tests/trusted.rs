//! The trusted part stands alone.

use std::path::Path;

use walkdir::WalkDir;

/// Randomness, and floating-point linear algebra.
const UNTRUSTED_CRATES: [&str; 7] =
    ["rand", "rand_distr", "rand_xoshiro", "faer", "nalgebra", "qd", "proptest"];

/// The first path in `code` that leaves the trusted part, from a module `depth` levels inside it.
fn outside_path(code: &str, depth: usize) -> Option<&str> {
    let is_in_path = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    lines.flat_map(|line| line.split(move |c| !is_in_path(c))).find(|path| {
        let segments: Vec<&str> = path.trim_start_matches(':').split("::").collect();
        match segments[..] {
            ["crate", next, ..] => next != "trusted",
            ["super", _, ..] => segments.iter().take_while(|&&it| it == "super").count() > depth,
            [first, _, ..] => UNTRUSTED_CRATES.contains(&first),
            [_] | [] => false,
        }
    })
}

#[test]
fn it_imports_nothing_else_of_the_crate_and_no_numerical_library() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/trusted");
    let mut checked = 0;
    for file in WalkDir::new(root).into_iter().map(Result::unwrap) {
        let (path, name) = (file.path(), file.file_name().to_string_lossy());
        let is_test =
            ["tests.rs", "samples.rs"].contains(&&*name) || path.parent().unwrap().ends_with("tests");
        if name.ends_with(".rs") && !is_test {
            let text = std::fs::read_to_string(path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            assert_eq!(
                outside_path(code, file.depth() - usize::from(name == "mod.rs")),
                None,
                "{}",
                path.display()
            );
            checked += 1;
        }
    }
    assert!(checked > 50);
}

#[test]
fn each_way_out_is_seen() {
    for code in [
        "use crate::float::Float;",
        "use crate::{search, trusted};",
        "super::super::json::exact(x)",
        "::faer::Mat::new()",
    ] {
        assert!(outside_path(code, 1).is_some(), "{code}");
    }
    assert_eq!(outside_path("pub(crate) use crate::trusted::tape; use super::Case;", 1), None);
}
