//! Shortcuts: a sampler supplies the value of a subgraph of terms, exactly in law, so that no draw is written out.
//!
//! Those here serve the spiked model. Nothing else in the trials knows that model's terms.
//!
//! | to | see |
//! | --- | --- |
//! | find the terms that a sampler can supply | [`recognition`], by [`supplied`] and [`invariance`] |
//! | put them on a tape | [`binding`], [`pencil`], [`shortcut`], [`accuracy`] |
//! | draw them | [`feed`], [`sampler`] |

mod accuracy;
mod binding;
mod feed;
mod invariance;
mod pencil;
mod recognition;
mod sampler;
mod shortcut;
mod supplied;

pub(crate) use binding::bind;
pub(crate) use feed::Feed;
pub(crate) use recognition::Recognition;
pub(crate) use sampler::MAX_DIMENSION;
pub(crate) use shortcut::Shortcut;
