//! Trains the dictionary for depth images.
