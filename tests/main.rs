//! The test suite: a module for each subject.

mod kernels;
