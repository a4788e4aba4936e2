//! The means of dense trials in numpy.
