//! Importance sampling of rare events, by a tilt of a sampler's chi-square variables.
//!
//! | to | see |
//! | --- | --- |
//! | draw from a tilted law, and weigh a trial | [`groups`], [`component`], [`mixture`] |
//! | fit that law to an event | [`pilot`], [`isospectral`], [`proposal`] |
//! | estimate and bound the event's probability | [`weighted`], [`tail_index`] |

mod component;
mod groups;
mod isospectral;
mod mixture;
mod pilot;
mod proposal;
mod tail_index;
mod weighted;

pub(crate) use pilot::{DEEPEST, Guide, PILOT_OVERHEAD, Pilot, deviations};
pub(crate) use tail_index::Largest;
pub(crate) use weighted::Importance;
