//! `poisson2d` with `device = "cuda"`. Only `real` needs a GPU; the rest run on a stand-in.

mod headers;
mod lacking;
mod nvidia;
mod real;
mod solving;
mod stand_in;
