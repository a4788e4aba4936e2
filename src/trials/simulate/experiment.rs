//! What a simulation measures, and the claim that stands for it.

use crate::error::{Error, Result};
use crate::model::{Direction, Noise, Signal};
use crate::trusted::terms::{self, Claim, Comparator, Comparison, Kind, Relation, Statement, TermId};

/// The most trials in a cell. The confidence bounds are tested up to here.
const MAX_TRIALS: u64 = 1_000_000_000_000;
/// The most expressions and relations in one experiment.
const MAX_MEASURES: usize = 100;

/// What [`simulate`](crate::trials::simulate()) measures, and where. Each combination of the parameters and the laws is a cell.
///
/// Later releases may add fields, so end a literal with `..Default::default()`.
#[derive(Clone, Debug, PartialEq)]
pub struct Experiment {
    /// The dimensions, from 2.
    pub d: Vec<usize>,
    /// The numbers of samples.
    pub n: Vec<u64>,
    /// The strengths of the spike.
    pub nu: Vec<f64>,
    /// The laws of the noise. If there is none, it is Gaussian, and cells do not name it.
    pub noise: Vec<Noise>,
    /// The laws of the signal, likewise.
    pub signal: Vec<Signal>,
    /// The choices of `theta`. If there is none, it is the first axis.
    pub direction: Vec<Direction>,
    /// Scalar expressions and relations in the names of `use sample`.
    pub of: Vec<String>,
    /// The trials in each cell.
    pub trials: u64,
    /// Stands for later fields. `#[non_exhaustive]` would forbid `..Default::default()` too.
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

/// 100,000 trials of `err` on the default grid of `use sample`.
impl Default for Experiment {
    fn default() -> Self {
        Self {
            d: vec![4, 16],
            n: vec![100, 1000],
            nu: vec![1.0, 4.0],
            noise: Vec::new(),
            signal: Vec::new(),
            direction: Vec::new(),
            of: vec!["err".to_owned()],
            trials: 100_000,
            _non_exhaustive: (),
        }
    }
}

/// The claim behind an experiment is nothing that the user wrote, so a message cannot point into it.
pub(crate) fn without_place(error: Error) -> Error {
    Error::new(error.message())
}

impl Experiment {
    /// A claim over the same grid, with a step for each relation. An expression is compared with itself.
    /// With it comes, for each step, its expression if it is one.
    pub(super) fn claim(&self) -> Result<(Claim, Vec<Option<TermId>>)> {
        self.check_ranges()?;
        fn quantifier(name: &str, values: impl Iterator<Item = impl ToString>) -> String {
            let values: Vec<String> = values.map(|value| value.to_string()).collect();
            if values.is_empty() {
                String::new()
            } else {
                format!("for {name} in {{{}}}\n", values.join(", "))
            }
        }
        let lines = [
            quantifier("d", self.d.iter()),
            quantifier("n", self.n.iter()),
            quantifier("nu", self.nu.iter().map(|nu| format!("{nu:e}"))),
            quantifier("noise", self.noise.iter()),
            quantifier("signal", self.signal.iter()),
            quantifier("direction", self.direction.iter()),
        ];
        let text = format!("use sample\n{}show 0 <= 0", lines.concat());
        let mut claim = crate::parse(&text).map_err(without_place)?.remove(0);
        let mut expressions = Vec::new();
        for text in &self.of {
            if claim.steps.iter().all(|step| step.text != *text) {
                let (relation, expression) = read(&mut claim, text)?;
                expressions.push(expression);
                claim.steps.push(Statement { relation, probability: None, text: text.clone(), line: 0 });
                let in_text = |error: Error| Error::new(format!("in `{text}`: {}", error.message()));
                crate::probe::probe(&claim).map_err(in_text)?;
            }
        }
        Ok((claim, expressions))
    }

    fn check_ranges(&self) -> Result<()> {
        let largest = crate::limits::INTEGER as u64;
        let problem = if self.d.is_empty() || self.d.iter().any(|&d| d < 2 || d as u64 > largest) {
            format!("d must be from 2 to {}", crate::trials::shortcuts::MAX_DIMENSION)
        } else if self.n.is_empty() || self.n.iter().any(|n| !(1..=largest).contains(n)) {
            format!("n must be from 1 to {largest:e}")
        } else if self.nu.is_empty() || self.nu.iter().any(|nu| !(nu.is_finite() && *nu > 0.0)) {
            "nu must be positive and finite".to_owned()
        } else if !(1..=MAX_TRIALS).contains(&self.trials) {
            format!("the trials must number from 1 to {MAX_TRIALS:e}")
        } else if !(1..=MAX_MEASURES).contains(&self.of.len()) {
            format!("the expressions and relations must number from 1 to {MAX_MEASURES}")
        } else {
            return Ok(());
        };
        Err(Error::new(problem))
    }
}

/// The relation that `text` is, or that stands for it; and its term if it is an expression.
fn read(claim: &mut Claim, text: &str) -> Result<(Relation, Option<TermId>)> {
    let term = terms::parse_expression(&mut claim.graph, &claim.names, "--of", text)?;
    let ty = claim.graph.ty(term);
    if ty.kind == Kind::Truth {
        return Ok((terms::parse_relation(&mut claim.graph, &claim.names, "--of", text)?, None));
    }
    if ty.kind != Kind::Scalar {
        let error = Error::new(format!("`{text}` is {}, and only a scalar has a mean here", ty.kind.noun()));
        return Err(error.help("take a norm or an entry of it"));
    }
    if ty.complex {
        let error = Error::new(format!("`{text}` is complex, and only a real number has a mean here"));
        return Err(error.help("take `re`, `im` or `abs` of it"));
    }
    let texts = [text, text].map(str::to_owned);
    let comparison =
        Comparison { left: term, comparator: Comparator::AtMost, right: term, texts, span: None };
    Ok((Relation { comparisons: vec![comparison], text: text.to_owned() }, Some(term)))
}
