//! Text to a syntax [`tree`]. Nothing here knows what a name means.

mod ambiguity;
mod cursor;
mod expression;
mod lexer;
mod slip;
mod spelling;
mod statement;
pub(crate) mod tree;

pub(crate) use cursor::{Ambiguity, KEYWORDS};
pub(crate) use spelling::{NORMS, help_for_name, plain_name};

use crate::trusted::error::{Result, Source};
use cursor::Cursor;
use tree::{Block, Expression};

/// The claims and settings of a text, after the statements that come before any heading.
pub(crate) fn parse_blocks(source: &Source, ambiguity: Ambiguity) -> Result<Vec<Block>> {
    let mut cursor = Cursor::new(source, ambiguity)?;
    let mut blocks = Vec::new();
    while cursor.next_statement() {
        blocks.push(cursor.block()?);
    }
    Ok(blocks)
}

/// The one expression or relation that a text is.
pub(crate) fn parse_whole(source: &Source, ambiguity: Ambiguity) -> Result<Expression> {
    let mut cursor = Cursor::new(source, ambiguity)?;
    let expression = cursor.expression()?;
    if cursor.next_statement() { Err(cursor.unexpected("the end")) } else { Ok(expression) }
}
