//! One attempt at a statement: what is known, and the premises that wait for their requirements.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::Allowance;
use super::ledger::{Ledger, LineId, Reason};
use super::refute::Effort;
use super::writer::Writer;
use crate::trusted::proof::{Atom, AtomId, Bound, Implication, Polynomial, Premise, Sign, Theory, Value};
use crate::trusted::terms::{Claim, Domain};

/// A premise that becomes usable once its requirements are derived.
pub(super) struct Waiting {
    premise: Rc<Premise>,
    implication: Implication,
    /// How hard to try for the requirements.
    effort: Effort,
}

/// What holds under the current suppositions.
#[derive(Clone, Default)]
pub(super) struct Scope {
    /// The lines that products are made of.
    pub known: Vec<LineId>,
    /// Those, and lines that only meet requirements.
    derived: Vec<LineId>,
    waiting: Vec<Rc<Waiting>>,
}

pub(super) struct Session<'a> {
    pub theory: Theory<'a>,
    pub writer: Writer,
    pub ledger: Ledger,
    pub scope: Scope,
    /// What is left, in the units of [`Allowance`].
    pub work: usize,
    allowance: &'a Allowance<'a>,
    /// The scalar atoms that facts have been sought for.
    pub noticed: BTreeSet<AtomId>,
    /// For how many more levels within an atom they are sought.
    pub depth: usize,
    /// The unknowns of each hypothesis, cited claim and step, the latest last.
    pub stated: Vec<Vec<AtomId>>,
    /// For a line and the line that clears one reciprocal or root from it, the result.
    pub cleared: HashMap<(LineId, LineId), LineId>,
    /// For some lines and the unknowns to keep, the lines without others.
    pub projections: HashMap<(Vec<LineId>, BTreeSet<AtomId>), Vec<LineId>>,
    offered: HashSet<Rc<Premise>>,
}

impl<'a> Session<'a> {
    pub fn new(claim: &'a Claim, allowance: &'a Allowance<'a>, depth: usize) -> Self {
        let mut theory = Theory::new(claim, allowance.work / 16);
        let mut writer = Writer::default();
        let mut reader = theory.reader();
        for (name, &term) in &claim.names {
            let atom = match reader.read(term) {
                Some(Value::Array(array)) => array.as_atom(),
                Some(Value::Scalar(x)) => x.unknowns().next().filter(|&atom| x == Polynomial::unknown(atom)),
                None => None,
            };
            writer.texts.extend(atom.map(|atom| (atom, name.clone())));
        }
        let (ledger, scope, noticed, stated, cleared, projections, offered) = Default::default();
        Self {
            theory,
            writer,
            ledger,
            scope,
            work: allowance.work,
            allowance,
            noticed,
            depth,
            stated,
            cleared,
            projections,
            offered,
        }
    }

    /// Whether there is work left, after `work` more.
    pub fn spend(&mut self, work: usize) -> bool {
        self.work = if (self.allowance.is_cut_short)() { 0 } else { self.work.saturating_sub(work) };
        self.work > 0
    }

    /// Lets proofs use `premise`, once its requirements are met, and returns what it says if it is new.
    pub fn offer(&mut self, premise: Premise, effort: Effort) -> Option<Implication> {
        let premise = Rc::new(premise);
        if !self.offered.insert(premise.clone()) || !self.spend(3000) {
            return None;
        }
        let mut implication = self.theory.premise(&premise)?;
        if implication.requires.iter().any(|bound| bound.truth() == Some(false)) {
            return None;
        }
        let mut seen = HashSet::new();
        implication.requires.retain(|bound| seen.insert(bound.clone()));
        self.scope.waiting.push(Rc::new(Waiting { premise, implication: implication.clone(), effort }));
        Some(implication)
    }

    /// A value for each variable of `source`: its sizes from the arrays, and `values` for the others in turn.
    pub fn bind(source: &Claim, values: &[Value]) -> Option<Vec<Option<Value>>> {
        let mut values = values.iter().cloned();
        let mut bound: Vec<Option<Value>> = (0..source.variables.len())
            .map(|index| if is_a_size(source, index) { None } else { values.next() })
            .collect();
        for (index, variable) in source.variables.iter().enumerate() {
            let Domain::Array { sizes, .. } = &variable.domain else { continue };
            for (&term, size) in sizes.iter().zip(bound[index].as_ref()?.array()?.shape.clone()) {
                if let Some(index) = source.variables.iter().position(|variable| variable.term == term) {
                    bound[index] = Some(Value::Scalar(size));
                }
            }
        }
        Some(bound)
    }

    pub fn write_bindings(
        &mut self,
        source: &Claim,
        values: &[Option<Value>],
    ) -> Option<BTreeMap<String, String>> {
        let texts = values.iter().map(|value| self.writer.value(&self.theory.algebra, value.as_ref()?));
        source
            .variables
            .iter()
            .zip(texts)
            .map(|(variable, text)| Some((variable.name.clone(), text?)))
            .collect()
    }

    /// A line that says `goal` already.
    pub fn lookup(&self, goal: &Bound) -> Option<LineId> {
        self.find(&self.scope.derived, goal)
    }

    fn find(&self, lines: &[LineId], goal: &Bound) -> Option<LineId> {
        let monomials = || goal.polynomial.terms().map(|(monomial, _)| monomial);
        lines.iter().copied().find(|&line| {
            let bound = &self.ledger[line].bound;
            let terms = bound.polynomial.terms();
            terms.len() == monomials().len()
                && terms.map(|(monomial, _)| monomial).eq(monomials())
                && bound.implies(goal)
        })
    }

    /// Makes `line` a factor for products, unless it says nothing new. A positive whole number is also at least 1.
    pub fn learn(&mut self, line: LineId) {
        let bound = self.ledger[line].bound.clone();
        let is_new = |part: &Bound| self.find(&self.scope.known, part).is_none();
        if bound.truth().is_some() || (bound.sign != Sign::Zero && !is_new(&bound)) {
            return;
        }
        let ledger = &self.ledger;
        self.scope.known.retain(|&other| {
            let other = &ledger[other].bound;
            other != &bound
                && (other.polynomial.terms().len() != bound.polynomial.terms().len() || !bound.implies(other))
        });
        self.scope.known.push(line);
        self.scope.derived.push(line);
        if bound.sign == Sign::Positive && self.theory.algebra.is_integer(&bound.polynomial) {
            self.round_up(line, &bound.polynomial);
        }
    }

    fn round_up(&mut self, line: LineId, whole: &Polynomial) -> Option<()> {
        let binding = BTreeMap::from([("k".to_owned(), self.writer.scalar(&self.theory.algebra, whole)?)]);
        let reason = Reason::Use {
            premise: Rc::new(Premise::Fact("whole".to_owned(), binding)),
            part: 0,
            needs: vec![line],
        };
        let rounded =
            self.ledger.record(Bound::new(whole - &Polynomial::number(1), Sign::NonNegative), reason);
        self.learn(rounded);
        Some(())
    }

    /// Takes up every waiting premise whose requirements can be met, with at most the effort `most` for each,
    /// and a third of the work in all.
    pub fn saturate(&mut self, most: Effort) {
        let spared = self.work / 3 * 2;
        self.work -= spared;
        self.take_up_all(most);
        self.work += spared;
    }

    fn take_up_all(&mut self, most: Effort) {
        let linear = most.min(Effort::Linear);
        loop {
            while self.take_up(Effort::Lookup) {}
            if self.take_up(linear) {
                continue;
            }
            if most > Effort::Linear {
                self.learn_signs();
            }
            if !self.take_up(most) {
                return;
            }
        }
    }

    fn take_up(&mut self, most: Effort) -> bool {
        let mut failed = HashSet::new();
        let mut progress = false;
        for waiting in self.scope.waiting.clone() {
            let Waiting { premise, implication, effort } = &*waiting;
            let effort = most.min(*effort);
            let mut meet = |goal: &Bound| {
                let attempt = (goal.clone(), effort);
                let line = if failed.contains(&attempt) { None } else { self.requirement(goal, effort) };
                line.or_else(|| {
                    failed.insert(attempt);
                    None
                })
            };
            let Some(needs) = implication.requires.iter().map(&mut meet).collect::<Option<Vec<_>>>() else {
                continue;
            };
            self.scope.waiting.retain(|other| !Rc::ptr_eq(other, &waiting));
            for (part, bound) in implication.gives.iter().enumerate() {
                let line = self.ledger.record(
                    bound.clone(),
                    Reason::Use { premise: premise.clone(), part, needs: needs.clone() },
                );
                self.learn(line);
            }
            progress = true;
        }
        progress
    }

    /// Derives `goal`, and keeps it. That a denominator's square is positive follows from the denominator's sign.
    pub fn requirement(&mut self, goal: &Bound, effort: Effort) -> Option<LineId> {
        if let Some(line) = self.spend(100).then(|| self.lookup(goal))? {
            return Some(line);
        }
        if let Some(root) = self.denominator_with_square(goal) {
            let signs = [-&root, root].map(|side| Bound::new(side, Sign::Positive));
            let known = signs.iter().find_map(|sign| self.lookup(sign));
            if let Some(sign) = known.or_else(|| signs.iter().find_map(|sign| self.requirement(sign, effort)))
            {
                let square = self.ledger.sum(vec![(Polynomial::number(1), vec![sign, sign])]);
                self.scope.derived.push(square);
                return Some(square);
            }
        }
        let line = self.establish(goal, effort)?;
        // Bounds on sizes and indices would only clutter the products.
        if self.theory.algebra.is_integer(&goal.polynomial) && goal.sign != Sign::Positive {
            self.scope.derived.push(line);
        } else {
            self.learn(line);
        }
        Some(line)
    }

    fn denominator_with_square(&self, goal: &Bound) -> Option<Polynomial> {
        let (lead, _) = goal
            .polynomial
            .leading()
            .filter(|(lead, _)| !lead.is_empty() && lead.len() % 2 == 0 && goal.sign == Sign::Positive)?;
        self.noticed.iter().find_map(|&atom| match &self.theory.algebra[atom] {
            Atom::Reciprocal(x) if x.unknowns().any(|atom| atom == lead[0]) && x.size() < 100 => {
                Bound::new(x * x, Sign::Positive).implies(goal).then(|| x.clone())
            }
            _ => None,
        })
    }

    /// An unknown of known sign can multiply any line.
    fn learn_signs(&mut self) {
        for atom in self.noticed.clone() {
            let x = Polynomial::unknown(atom);
            let mut sides = [x.clone(), -&x];
            if self.lookup(&Bound::new(-&x, Sign::NonNegative)).is_some() {
                sides.reverse();
            }
            for side in sides {
                let Some(weak) = self.establish(&Bound::new(side.clone(), Sign::NonNegative), Effort::Linear)
                else {
                    continue;
                };
                let line = self.establish(&Bound::new(side, Sign::Positive), Effort::Linear).unwrap_or(weak);
                self.learn(line);
                break;
            }
        }
    }
}

/// Whether the variable is the number of rows or columns of another.
pub(super) fn is_a_size(source: &Claim, index: usize) -> bool {
    let mut arrays =
        source.variables.iter().filter(|variable| matches!(variable.domain, Domain::Array { .. }));
    arrays.any(|array| array.domain.terms().contains(&source.variables[index].term))
}
