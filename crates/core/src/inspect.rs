//! What a mesh or a cloud is made of, and what is wrong with it.
