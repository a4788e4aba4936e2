//! What people paste from papers and other languages, and how the claim language spells it.

use crate::trusted::decimal::{self, Rational};

const GREEK: [&str; 25] = [
    "alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda", "mu",
    "nu", "xi", "omicron", "pi", "rho", "sigma", "sigma", "tau", "upsilon", "phi", "chi", "psi", "omega",
];

/// The plain form of a typographic operator or keyword.
pub(super) fn plain_symbol(symbol: char) -> Option<&'static str> {
    Some(match symbol {
        '≤' | '⩽' | '≦' | '⪯' | '≼' => "<=",
        '≥' | '⩾' | '≧' | '⪰' | '≽' => ">=",
        '−' | '–' | '‐' | '‑' => "-",
        '×' | '·' | '⋅' | '∙' | '∗' => "*",
        '÷' | '∕' => "/",
        '’' | '‘' | '′' | 'ᵀ' => "'",
        '≠' => "!=",
        '∈' => "in",
        '∞' => "inf",
        _ => return None,
    })
}

/// Appends a character of a name, with a Greek letter or an accent spelled out.
/// Returns whether `letter` can be part of a name.
pub(super) fn push_letter(name: &mut String, letter: char) -> bool {
    match letter {
        'α'..='ω' => name.push_str(GREEK[letter as usize - 'α' as usize]),
        'Α'..='Ω' => {
            let (initial, rest) = GREEK[letter as usize - 'Α' as usize].split_at(1);
            name.extend([&initial.to_uppercase(), rest]);
        }
        'ϵ' => name.push_str("epsilon"),
        'ϑ' => name.push_str("theta"),
        'ϕ' => name.push_str("phi"),
        '\u{b5}' => name.push_str("mu"),
        '\u{302}' => name.push_str("_hat"),
        '\u{303}' => name.push_str("_tilde"),
        '\u{304}' | '\u{305}' => name.push_str("_bar"),
        '₀'..='₉' => name.push(char::from(b'0' + (letter as u32 - '₀' as u32) as u8)),
        _ if letter == '_' || letter.is_ascii_digit() => name.push(letter),
        _ if letter.is_alphabetic() && plain_symbol(letter).is_none() => name.push(letter),
        _ => return false,
    }
    true
}

pub(crate) const NORMS: &str = "a matrix has `norm(A)` (spectral), `norm_f(A)`, `norm_nuc(A)`, `norm_max(A)` \
                                (largest entry) and `schatten(A, p)`; a vector has `norm(x, p)`";

/// How to write `rest`, a text that starts with a character that the language does not have.
pub(super) fn help_for_text(before: &str, rest: &str) -> Option<String> {
    let line = rest.lines().next()?;
    let bars = [["‖"; 2], ["∥"; 2], ["||"; 2], ["\\|"; 2], ["\\lVert", "\\rVert"]];
    if let Some([opening, closing]) = bars.into_iter().find(|[opening, _]| line.starts_with(opening)) {
        let (inside, after) = line[opening.len()..].split_once(closing).unwrap_or(("...", ""));
        return Some(norm_with_subscript(inside.trim(), after));
    }
    if let Some(command) = line.strip_prefix('\\') {
        return Some(help_for_latex(command));
    }
    let percentage = before.trim_end().rsplit(|it: char| !it.is_ascii_digit() && it != '.').next();
    let help = match line.chars().next()? {
        '%' if let Some(Ok(percentage)) = percentage.map(decimal::parse) => {
            let fraction = decimal::format(&(percentage / Rational::from(100)));
            return Some(format!(
                "write a percentage as a fraction, `{fraction}`; a comment starts with `#`"
            ));
        }
        '%' => "a comment starts with `#`",
        '|' => "write `abs(t)` for a scalar, and `absm(A)`, `abs.(A)` or `det(A)` for a matrix",
        '≻' => "write `>`, which for matrices is the strict Loewner order",
        '≺' => "write `<` for the strict Loewner order, or `majorizes(y, x)` for vectors",
        '♯' => "write `gmean(A, B)`",
        '⊗' => "write `kron(A, B)`",
        '∘' | '⊙' => "write `A .* B` for the entrywise product",
        '√' => "write `sqrt(...)`",
        '²' | '³' | '⁻' => "write a power with `^`, as in `x^2` and `A^-1`",
        '⊤' => "write `A'` for the transpose, or `conj(A')` for the plain transpose of a complex matrix",
        '†' => "write `A'` for the transpose, which also conjugates",
        '@' => "write `*` for the matrix product",
        '⟨' => "write `dot(x, y)` for vectors, and `trace(A' * B)` for matrices",
        '∑' => "write `sum(i in 1..k, ...)`",
        '∏' => "write `prod(i in 1..k, ...)`",
        '…' => "write `2..8` for a range of integers",
        '!' => "write `factorial(n)`, `not REL` or `a != b`",
        '&' | '∧' => "write `and`",
        '∨' => "write `or`",
        '$' => "claims are not LaTeX: leave out the `$`",
        _ => return None,
    };
    Some(help.to_owned())
}

/// The norm of `inside` that the subscript at the start of `after` names.
fn norm_with_subscript(inside: &str, after: &str) -> String {
    let word =
        |text: &str| text.chars().take_while(|&it| it.is_alphanumeric() || "*∞,".contains(it)).collect();
    let subscript: String = match after.strip_prefix('_') {
        Some(rest) => word(rest.trim_start_matches(['{', '\\'])),
        None => word(after.trim_start_matches(['*', ','])),
    };
    let function = match subscript.trim_end_matches(',') {
        "" if !after.starts_with('_') => "norm",
        "2" | "₂" | "op" | "²" => "norm",
        "F" | "f" | "fro" | "HS" => "norm_f",
        "*" | "nuc" | "tr" => "norm_nuc",
        "max" => "norm_max",
        _ => return NORMS.to_owned(),
    };
    format!("write `{function}({inside})`")
}

/// For `norm(A, 'fro')`, with `rest` starting at the quote.
pub(super) fn help_for_norm(rest: &str) -> Option<String> {
    let word = rest
        .trim_start_matches(|it: char| !it.is_alphabetic())
        .split(|it: char| !it.is_alphabetic())
        .next()?;
    Some(match word {
        "fro" => "write `norm_f(A)`".to_owned(),
        "nuc" => "write `norm_nuc(A)`".to_owned(),
        _ => NORMS.to_owned(),
    })
}

/// For `A.T` and `np.linalg.norm`, with `rest` starting at the dot.
pub(super) fn help_for_dot(before: &str, rest: &str) -> String {
    let path = rest.split(|it: char| !it.is_alphanumeric() && !"._".contains(it)).next().unwrap_or_default();
    match (before, path.rsplit('.').next().unwrap_or_default()) {
        ("np" | "numpy" | "scipy" | "linalg" | "LA", "norm") => {
            "numpy's default is `norm_f(A)` for a matrix and `norm(x)` for a vector; `norm(A)` is its `norm(A, 2)`".to_owned()
        }
        ("np" | "numpy" | "scipy" | "linalg" | "LA" | "math", _) => {
            "functions have no prefix: `spikecheck list functions` shows them".to_owned()
        }
        (_, "T") => help_for_transpose(before),
        _ => "a dot makes the next operator entrywise, as in `A .* B` and `abs.(A)`; a range is `2..8`".to_owned(),
    }
}

fn help_for_transpose(name: &str) -> String {
    format!(
        "write `{name}'` for the transpose, or `conj({name}')` for the plain transpose of a complex matrix"
    )
}

fn help_for_latex(command: &str) -> String {
    let name = command.split(|letter: char| !letter.is_ascii_alphabetic()).next().unwrap_or_default();
    let has_subscript = command[name.len()..].starts_with('_');
    let plain = match name {
        "" => return "a line continues by itself after an operator or inside brackets".to_owned(),
        "frac" | "dfrac" | "tfrac" => "(a) / (b)",
        "le" | "leq" | "preceq" => "<=",
        "ge" | "geq" | "succeq" => ">=",
        "succ" => ">",
        "ne" | "neq" => "!=",
        "cdot" | "times" => "*",
        "sqrt" => "sqrt(...)",
        "hat" | "tilde" | "bar" => &format!("NAME_{name}"),
        "left" | "right" => "( )",
        "sum" | "prod" => &format!("{name}(i in 1..k, ...)"),
        _ if !has_subscript && GREEK.contains(&name.to_lowercase().as_str()) => name,
        "exp" | "log" | "sin" | "cos" | "tan" | "det" | "min" | "max" if !has_subscript => {
            &format!("{name}(...)")
        }
        _ => return "claims are not LaTeX: `spikecheck list functions` shows what they have".to_owned(),
    };
    format!("claims are not LaTeX: write `{plain}`")
}

/// What the language calls something that other languages call `name`.
pub(crate) fn help_for_name(name: &str) -> Option<String> {
    let plain = match name {
        "ln" => "log",
        "log10" => "log(t) / log(10)",
        "log1p" => "log(1 + t)",
        "expm1" => "exp(t) - 1",
        "tr" => "trace",
        "e" => "exp(1)",
        "I" | "identity" => "eye(d)",
        "T" | "transpose" => return Some(help_for_transpose("A")),
        "arcsin" | "arccos" | "arctan" => return Some(format!("write `a{}`", &name[3..])),
        "eigvalsh" => return Some("write `eigs(A)`, which descends".to_owned()),
        "lambda_max" => "eig(A, 1)",
        "lambda_min" => "eig(A, d)",
        "svdvals" => "svs(A)",
        "fro" | "norm_fro" => "norm_f(A)",
        "pow" => "x^t",
        "inf" => return Some("`inf` can only end a domain, or be the p of a norm".to_owned()),
        _ => return None,
    };
    Some(format!("write `{plain}`"))
}

/// `name` with its Greek letters spelled out.
pub(crate) fn plain_name(name: &str) -> String {
    let mut plain = String::new();
    for letter in name.trim().chars() {
        if !push_letter(&mut plain, letter) {
            plain.push(letter);
        }
    }
    plain
}
