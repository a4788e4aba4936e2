//! Importance sampling of rare events.

pub(super) mod component;
pub(super) mod groups;
pub(super) mod isospectral;
pub(super) mod mixture;
pub(super) mod pilot;
pub(super) mod proposal;
pub(super) mod tail_index;
pub(super) mod weighted;
