//! What people paste from papers and other languages, and how the claim language spells it.

/// The plain form of a typographic operator or keyword.
pub(super) fn plain_symbol(symbol: char) -> Option<&'static str> {
    Some(match symbol {
        '≤' | '⩽' | '≦' | '⪯' | '≼' => "<=",
        '≥' | '⩾' | '≧' | '⪰' | '≽' => ">=",
        '−' | '–' | '‐' | '‑' => "-",
        '×' | '·' | '⋅' | '∙' | '∗' => "*",
        '÷' | '∕' => "/",
        '’' | '‘' | '′' | 'ᵀ' => "'",
        '∈' => "in",
        '∞' => "inf",
        _ => return None,
    })
}

/// Appends a character of a name, with a Greek letter or an accent spelled out.
/// Returns whether `letter` can be part of a name.
pub(super) fn push_letter(name: &mut String, letter: char) -> bool {
    const GREEK: [&str; 25] = [
        "alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda",
        "mu", "nu", "xi", "omicron", "pi", "rho", "sigma", "sigma", "tau", "upsilon", "phi", "chi", "psi",
        "omega",
    ];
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

/// How to write `rest`, a text that starts with a character that the language does not have.
pub(super) fn help_for_text(rest: &str) -> Option<String> {
    let line = rest.lines().next()?;
    let bars = [("‖", "norm"), ("∥", "norm"), ("||", "norm"), ("\\|", "norm"), ("|", "abs")];
    if let Some((bar, function)) = bars.into_iter().find(|(bar, _)| line.starts_with(bar)) {
        let inside = line[bar.len()..].split_once(bar).map_or("...", |(inside, _)| inside.trim());
        return Some(format!("write `{function}({inside})`"));
    }
    if let Some(command) = line.strip_prefix('\\') {
        let name = command.split(|letter: char| !letter.is_ascii_alphabetic()).next()?;
        let plain = match name {
            "frac" | "dfrac" | "tfrac" => "(a) / (b)",
            "le" | "leq" => "<=",
            "ge" | "geq" => ">=",
            "cdot" | "times" => "*",
            "sqrt" => "sqrt(...)",
            "hat" => "theta_hat",
            "tilde" => "p_tilde",
            "left" | "right" => "( )",
            "" => return Some("a line continues by itself after an operator or inside brackets".to_owned()),
            name => name,
        };
        return Some(format!("claims are not LaTeX: write `{plain}`"));
    }
    let help = match line.chars().next()? {
        '√' => "write `sqrt(...)`",
        '²' => "write `^2`",
        '³' => "write `^3`",
        '⁻' => "write `inv(A)` or `^-1`",
        '⊤' => "write `A'` for the transpose",
        '@' => "write `*` for the matrix product",
        '⟨' => "write `dot(x, y)`",
        '∑' => "write `sum(i in 1..k, ...)`",
        '…' | '.' | ':' => "write `2..8` for a range of integers, and `A'` for the transpose",
        '!' | '≠' => "a relation is one of `<`, `<=`, `==`, `>=` and `>`",
        '%' => "a comment starts with `#`",
        '&' => "write one `given` for each hypothesis",
        '$' => "claims are not LaTeX: leave out the `$`",
        _ => return None,
    };
    Some(help.to_owned())
}

/// What the language calls something that other languages call `name`.
pub(super) fn help_for_name(name: &str) -> Option<String> {
    let plain = match name {
        "ln" => "log",
        "tr" => "trace",
        "e" => "exp(1)",
        "I" | "identity" => "eye(d)",
        "T" | "transpose" => "A'",
        "arcsin" | "arccos" | "arctan" => return Some(format!("write `a{}`", &name[3..])),
        "eigvals" | "eigvalsh" | "eigh" => "eigs(A)",
        "lambda_max" => "eig(A, 1)",
        "lambda_min" => "eig(A, d)",
        "svd" | "svdvals" => "svs(A)",
        "fro" | "norm_fro" => "norm_f(A)",
        "pow" => "x^t",
        "inf" => return Some("`inf` can only end a domain, or be the p of `norm(x, p)`".to_owned()),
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
