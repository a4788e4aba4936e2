//! The results of `simulate` as text and CSV.
