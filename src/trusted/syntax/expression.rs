//! Expressions and relations, by recursive descent from the loosest operator to the tightest.

use super::cursor::Cursor;
use super::lexer::{Lexeme, Token};
use super::tree::{
    Binder, Comparator, Connective, Dot, Expression, Form, Link, Operator, Reduction, Relator,
};
use crate::trusted::error::{Error, Result, Span};
use crate::trusted::limits;

const RELATORS: [Relator; 6] = [
    Relator::Is(Comparator::Less),
    Relator::Is(Comparator::AtMost),
    Relator::Is(Comparator::Equal),
    Relator::Is(Comparator::AtLeast),
    Relator::Is(Comparator::Greater),
    Relator::Unequal,
];

type Rule<'a> = fn(&mut Cursor<'a>) -> Result<Expression>;

impl<'a> Cursor<'a> {
    pub fn expression(&mut self) -> Result<Expression> {
        self.logic(Connective::Or, |cursor| cursor.logic(Connective::And, Self::negation))
    }

    fn finish(&self, start: Span, form: Form) -> Expression {
        Expression { form, span: self.since(start), commented: None }
    }

    fn logic(&mut self, connective: Connective, operand: Rule<'a>) -> Result<Expression> {
        let start = self.span();
        let mut operands = vec![operand(self)?];
        while self.take(connective.word()) {
            operands.push(operand(self)?);
        }
        Ok(if operands.len() == 1 {
            operands.remove(0)
        } else {
            self.finish(start, Form::Logic(connective, operands))
        })
    }

    /// `not` is a name unless an operand follows it.
    fn negation(&mut self) -> Result<Expression> {
        let start = self.span();
        let operand_follows = match self.look_ahead(1) {
            Token::Name(word) => !matches!(word.as_str(), "with" | "and" | "or" | "in"),
            Token::Number(_) | Token::Symbol("(") => true,
            Token::Symbol(_) | Token::Title(_) | Token::End => false,
        };
        if !(operand_follows && self.take("not")) {
            return self.relation();
        }
        let operand = self.nested(Self::negation)?;
        Ok(self.finish(start, Form::Not(Box::new(operand))))
    }

    fn relation(&mut self) -> Result<Expression> {
        let start = self.span();
        let first = self.range()?;
        let is_negated = self.look_ahead(1).is("in") && self.take("not");
        if self.take("in") {
            let set = self.range()?;
            let membership = self.finish(start, Form::Membership(Box::new(first), Box::new(set)));
            return Ok(if is_negated {
                self.finish(start, Form::Not(Box::new(membership)))
            } else {
                membership
            });
        }
        let links = self.links(&RELATORS, Relator::symbol, Self::range)?;
        Ok(if links.is_empty() { first } else { self.finish(start, Form::Chain(Box::new(first), links)) })
    }

    /// An expression with no relation outside its brackets.
    pub fn range(&mut self) -> Result<Expression> {
        let start = self.span();
        let low = self.sum()?;
        if !self.take("..") {
            return Ok(low);
        }
        let high = self.sum()?;
        Ok(self.finish(start, Form::Range(Box::new(low), Box::new(high))))
    }

    pub fn sum(&mut self) -> Result<Expression> {
        let sum = self.arithmetic([Operator::Add, Operator::Subtract], |cursor| {
            cursor.arithmetic([Operator::Multiply, Operator::Divide], |cursor| cursor.nested(Self::signed))
        })?;
        Ok(Expression { commented: self.commented_operand().map(Box::new).or(sum.commented), ..sum })
    }

    fn arithmetic(&mut self, operators: [Operator; 2], operand: Rule<'a>) -> Result<Expression> {
        let start = self.span();
        let first = operand(self)?;
        let links = self.links(&operators, Operator::symbol, operand)?;
        Ok(if links.is_empty() {
            first
        } else {
            self.finish(start, Form::Arithmetic(Box::new(first), links))
        })
    }

    fn links<T: Copy>(
        &mut self,
        operators: &[T],
        symbol: fn(T) -> &'static str,
        operand: Rule<'a>,
    ) -> Result<Vec<Link<T>>> {
        let mut links = Vec::new();
        while let Some((operator, dot)) =
            operators.iter().find_map(|&it| Some((it, self.operator(symbol(it))?)))
        {
            links.push(Link { operator, dot, operand: operand(self)? });
        }
        Ok(links)
    }

    /// Takes `symbol`, with any dot before it.
    fn operator(&mut self, symbol: &str) -> Option<Dot> {
        if self.sees(".") && self.look_ahead(1).is(symbol) && self.is_joined(self.position + 1) {
            self.position += 2;
            return Some(Dot::Present);
        }
        let follows_dot =
            self.is_joined(self.position) && self.source.slice(self.previous().span).ends_with('.');
        self.take(symbol).then_some(if follows_dot { Dot::Shared } else { Dot::Absent })
    }

    /// Every cycle of the descent passes through here.
    fn nested(&mut self, rule: Rule<'a>) -> Result<Expression> {
        let outer = self.nesting;
        let expression = self.deepen().and_then(|()| rule(self));
        self.nesting = outer;
        expression
    }

    fn deepen(&mut self) -> Result<()> {
        self.nesting += 1;
        if self.nesting <= limits::NESTING {
            return Ok(());
        }
        Err(Error::new(format!("this is nested past the limit of {} levels", limits::NESTING))
            .at(self.span()))
    }

    fn signed(&mut self) -> Result<Expression> {
        let start = self.span();
        if self.take("-") {
            let operand = self.nested(Self::signed)?;
            return Ok(self.finish(start, Form::Negate(Box::new(operand))));
        }
        if self.take("+") {
            let Expression { form, .. } = self.nested(Self::signed)?;
            return Ok(self.finish(start, form));
        }
        let base = self.postfix()?;
        let Some(dot) = self.operator("^") else { return Ok(base) };
        let link = Link { operator: Operator::Power, dot, operand: self.nested(Self::signed)? };
        Ok(self.finish(start, Form::Arithmetic(Box::new(base), vec![link])))
    }

    fn postfix(&mut self) -> Result<Expression> {
        let start = self.span();
        let mut base = self.atom()?;
        loop {
            let opening = self.span();
            if matches!(base.form, Form::Transpose(_) | Form::Index(..)) && (self.sees("'") || self.sees("["))
            {
                self.deepen()?;
            }
            let form = if self.take("'") {
                Form::Transpose(Box::new(base))
            } else if self.take("[") {
                let indices = self.separated(|it| (!it.take(":")).then(|| it.expression()).transpose())?;
                self.close(opening, "]")?;
                Form::Index(Box::new(base), indices)
            } else {
                return Ok(base);
            };
            base = self.finish(start, form);
        }
    }

    fn atom(&mut self) -> Result<Expression> {
        let start = self.span();
        let form = match self.peek().clone() {
            Token::Number(value) => {
                self.advance();
                if self.is_joined(self.position) && self.take("i") {
                    Form::Imaginary(value)
                } else {
                    Form::Number(value)
                }
            }
            Token::Name(_) => self.named()?,
            Token::Symbol("(") => {
                self.advance();
                let inner = self.expression()?;
                return self.close(start, ")").map(|()| Expression { span: self.since(start), ..inner });
            }
            Token::Symbol("[") => self.list()?,
            Token::Symbol("{") => Form::Set(self.items("}")?),
            Token::Symbol(_) | Token::Title(_) | Token::End => return Err(self.unexpected("an expression")),
        };
        Ok(self.finish(start, form))
    }

    /// The expressions between the next token and `bracket`.
    fn items(&mut self, bracket: &str) -> Result<Vec<Expression>> {
        let opening = self.span();
        self.advance();
        let items = self.separated(Self::expression)?;
        self.refuse_ambiguous_items(&items, bracket != ")")?;
        self.close(opening, bracket).map(|()| items)
    }

    fn list(&mut self) -> Result<Form> {
        let opening = self.span();
        self.advance();
        if self.take("]") {
            return Ok(Form::List(Vec::new()));
        }
        let mut items = self.separated(Self::expression)?;
        let form = if items.len() == 1 && self.look_ahead(2).is("in") && self.take("for") {
            Form::Fold(Reduction::List, self.separated(Self::binder)?, Box::new(items.remove(0)))
        } else {
            self.refuse_ambiguous_items(&items, true)?;
            Form::List(items)
        };
        self.close(opening, "]").map(|()| form)
    }

    fn named(&mut self) -> Result<Form> {
        let name = self.name("a name")?;
        if self.sees(".") && self.look_ahead(1).is("(") {
            self.advance();
            return Ok(Form::Entrywise(name, self.items(")")?));
        }
        if !self.sees("(") {
            return Ok(Form::Name(name.text));
        }
        let reduction = Reduction::NAMED.into_iter().find(|reduction| reduction.name() == name.text);
        match reduction {
            Some(reduction) if self.look_ahead(2).is("in") => self.fold(reduction),
            None if name.text == "iterate" && self.look_ahead(2).is("=") => self.iterate(),
            Some(_) | None => Ok(Form::Call(name, self.items(")")?)),
        }
    }

    /// `(i in RANGE, j in RANGE if FILTER, BODY)`
    fn fold(&mut self, reduction: Reduction) -> Result<Form> {
        let opening = self.span();
        self.advance();
        let mut binders = Vec::new();
        while self.sees_binder() {
            binders.push(self.binder()?);
            self.expect(",")
                .map_err(|error| error.or_help(format!("write `{}(i in 1..k, EXPR)`", reduction.name())))?;
        }
        let body = self.expression()?;
        self.close(opening, ")").map(|()| Form::Fold(reduction, binders, Box::new(body)))
    }

    /// `i in S` binds `i`, unless it is the last argument of a fold that has a counter already.
    fn sees_binder(&self) -> bool {
        self.look_ahead(1).is("in") && (self.previous().token.is("(") || self.sees_unbracketed(","))
    }

    /// Whether `symbol` comes outside any new brackets, before the statement or the present bracket ends.
    pub fn sees_unbracketed(&self, symbol: &str) -> bool {
        let mut depth = 0;
        for Lexeme { token, .. } in &self.lexemes[self.position..] {
            depth += i32::from(matches!(token, Token::Symbol("(" | "[" | "{")));
            depth -= i32::from(matches!(token, Token::Symbol(")" | "]" | "}")));
            if depth < 0 || *token == Token::End || (depth == 0 && token.is(symbol)) {
                return token.is(symbol);
            }
        }
        false
    }

    fn binder(&mut self) -> Result<Binder> {
        let name = self.name("the name of a counter")?;
        self.expect("in")?;
        let range = self.range()?;
        let filter = self.take("if").then(|| self.expression()).transpose()?;
        Ok(Binder { name, range, filter })
    }

    /// `(w = START, i in RANGE, BODY)`
    fn iterate(&mut self) -> Result<Form> {
        let usage = |error: Error| error.or_help("write `iterate(w = START, i in 1..k, EXPR)`");
        let opening = self.span();
        self.advance();
        let state = self.name("a name").map_err(usage)?;
        self.advance();
        let start = Box::new(self.expression()?);
        let counter = Box::new(self.expect(",").and_then(|()| self.binder()).map_err(usage)?);
        self.expect(",").map_err(usage)?;
        let body = Box::new(self.expression()?);
        self.close(opening, ")").map(|()| Form::Iterate { state, start, counter, body })
    }
}
