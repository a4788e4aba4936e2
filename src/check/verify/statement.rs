//! The statements of a stored claim: each verdict, against the evidence that it needs.

use std::collections::BTreeSet;
use std::fmt;

use super::field::Field;
use super::{Status, cells, violation};
use crate::check::Derivation;
use crate::error::{Error, Result};
use crate::trusted::proof::{self, Event, Proof};
use crate::trusted::terms::{Claim, Statement, Verdict};
use crate::trusted::{Case, judge};

/// What has been checked of one claim, with those that it cites.
#[derive(Default)]
pub(super) struct Tally {
    counterexamples: usize,
    derivations: usize,
    /// The verdicts that rest on tests.
    tested: Vec<String>,
}

impl Tally {
    /// Whether every verdict has a certificate.
    pub fn is_certified(&self) -> bool {
        self.tested.is_empty()
    }

    pub fn status(&self) -> Status {
        if self.counterexamples + self.derivations == 0 { Status::Unchecked } else { Status::Verified }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let counted = |count: usize, noun: &str, how: &str| {
            (count > 0)
                .then(|| format!("{count} {noun}{} checked in {how}", if count == 1 { "" } else { "s" }))
        };
        let parts = [
            counted(self.counterexamples, "counterexample", "intervals"),
            counted(self.derivations, "derivation", "exact arithmetic"),
            (!self.is_certified()).then(|| format!("not re-checked: {}", self.tested.join(", "))),
        ];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
    }
}

/// The check of one claim's statements, in their order.
pub(super) struct Argument<'a> {
    claim: &'a Claim,
    /// What follows the name of a statement in messages.
    owner: &'a str,
    /// The cited claims that are proved.
    proved: &'a BTreeSet<&'a str>,
    /// Of each step so far.
    verdicts: Vec<Verdict>,
    proofs: Vec<Option<Proof>>,
    tally: &'a mut Tally,
}

impl<'a> Argument<'a> {
    pub fn new(claim: &'a Claim, owner: &'a str, proved: &'a BTreeSet<&str>, tally: &'a mut Tally) -> Self {
        Self { claim, owner, proved, verdicts: Vec::new(), proofs: Vec::new(), tally }
    }

    /// Returns the verdict on the conclusion, and those on the steps.
    pub fn whole(mut self, stored: &Field) -> Result<(Verdict, Vec<Verdict>)> {
        let steps = stored.get("steps").items()?;
        if steps.len() != self.claim.steps.len() {
            return Err(Error::new(format!("the text{} has other steps than the report", self.owner)));
        }
        for ((step, stored), number) in self.claim.steps.iter().zip(&steps).zip(1..) {
            stored.get("text").expect(&step.text)?;
            let verdict = self.statement(step, stored, &format!("step {number}"))?;
            self.verdicts.push(verdict);
        }
        Ok((self.conclusion_alone(stored)?, self.verdicts))
    }

    pub fn conclusion_alone(&mut self, stored: &Field) -> Result<Verdict> {
        self.statement(&self.claim.conclusion, stored, "the conclusion")
    }

    fn statement(&mut self, statement: &Statement, stored: &Field, name: &str) -> Result<Verdict> {
        let label = format!("{name}{}", self.owner);
        let verdict = stored.get("verdict").read()?;
        let is_certified = self
            .evidence(statement, stored, verdict)
            .map_err(|error| Error::new(format!("{label}: {}", error.message())))?;
        if is_certified {
            stored.get("verdict").accept();
        } else {
            let by = if verdict == Verdict::Refuted { " by trials" } else { "" };
            self.tally.tested.push(format!("{label} ({verdict}{by})"));
        }
        Ok(verdict)
    }

    /// Fails unless the evidence fits `verdict`. Returns whether it is a certificate of it.
    fn evidence(&mut self, statement: &Statement, stored: &Field, verdict: Verdict) -> Result<bool> {
        let proof = self.derivation(&stored.get("proof"))?;
        let has_failing_cell = cells::verify(self.claim, statement, stored, verdict)?;
        let (has_witness, worst) = (stored.get("witness").is_present(), stored.get("worst"));
        let refuse = |problem: &str| Err(Error::new(format!("it is called {verdict}, {problem}")));
        let is_certified = match (verdict, &proof) {
            // One case says nothing about a probability.
            (Verdict::Refuted, _) if has_witness && statement.probability.is_none() => {
                for refutation in [stored].into_iter().chain(worst.is_present().then_some(&worst)) {
                    violation::verify(self.claim, &statement.relation, refutation)?;
                    self.tally.counterexamples += 1;
                }
                true
            }
            (Verdict::Refuted, _) if has_failing_cell => false,
            (Verdict::Refuted, _) => return refuse("with no witness, and no cell that fails"),
            _ if has_witness || worst.is_present() || stored.get("violation").is_present() => {
                return refuse("but has a counterexample");
            }
            (Verdict::Proved, None) => return refuse("with no certificate"),
            (Verdict::Proved, Some(proof)) if !self.is_grounded(proof) => {
                return refuse("but rests on a step or a claim that is not");
            }
            (Verdict::Proved, Some(_)) => {
                self.meets_hypotheses(statement, &stored.get("proof").get("case"))?;
                true
            }
            (Verdict::Suspect, _) if !stored.get("suspicion").is_present() => {
                return refuse("with no reason");
            }
            (Verdict::Confirmed | Verdict::Held | Verdict::Suspect | Verdict::Vacuous, _) => false,
        };
        self.proofs.push(proof);
        Ok(is_certified)
    }

    fn derivation(&mut self, stored: &Field) -> Result<Option<Proof>> {
        if !stored.is_present() {
            return Ok(None);
        }
        let written = stored.get("certificate");
        let certificate = written.read()?;
        let proof = proof::check(self.claim, &self.proofs, &certificate)?;
        let Derivation { steps, cites, facts, certificate, .. } = Derivation::new(certificate, &proof);
        stored.get("steps").expect(steps)?;
        stored.get("cites").expect(cites)?;
        stored.get("facts").expect(facts)?;
        // Reading passes over keys that a certificate does not have.
        if written.holds(certificate) {
            written.accept();
        }
        self.tally.derivations += 1;
        Ok(Some(proof))
    }

    /// Whether every step and cited claim that `proof` uses is proved.
    fn is_grounded(&self, proof: &Proof) -> bool {
        proof.premises().filter_map(Event::of).all(|event| match event {
            Event::Step(index) => self.verdicts.get(index) == Some(&Verdict::Proved),
            Event::Cite(name) => self.proved.contains(name.as_str()),
        })
    }

    fn meets_hypotheses(&self, statement: &Statement, stored: &Field) -> Result<()> {
        let case = Case::from_witness(self.claim, &stored.read()?)?;
        let admissible = judge(self.claim, &statement.relation, &case)?.unrefuted();
        admissible.map(|_| stored.accept()).ok_or_else(|| Error::new("its case does not meet the hypotheses"))
    }
}
