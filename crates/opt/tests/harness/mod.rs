//! Parts of `filetests.rs`.

pub mod directives;
pub mod live;
pub mod meaning;
mod swizzles;
