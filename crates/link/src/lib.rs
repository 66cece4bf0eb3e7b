//! The linker. Internal to spirula: no stable interface.
//!
//! All modules are read into one list of instructions for each section, with ids that do not clash.
//! Each step then costs time in proportion to that whole. Nothing here relies on valid input, and
//! nothing validates the result.

mod casts;
mod clashes;
mod classes;
mod entry_points;
mod groups;
mod merge;
mod names;
mod order;
mod program;
mod reach;
mod read;
mod symbols;
mod workgroup_size;
mod write;

use classes::Names;
use spirula_spirv::Module;

/// A module, and what messages call it.
pub struct Input<'a> {
    pub name: String,
    pub module: Module<'a>,
}

/// Each field is set by the flag of the same name.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub create_library: bool,
    pub allow_partial_linkage: bool,
    pub allow_pointer_mismatch: bool,
    pub use_highest_version: bool,
    pub max_id_bound: u32,
}

/// Why modules cannot be linked.
#[derive(Debug)]
pub enum Error {
    /// They do not fit together, or one is broken. There is at least one message.
    Invalid(Vec<String>),
    /// The result would be past a limit, or cannot be expressed.
    Unsupported(String),
}

impl Error {
    fn invalid(message: String) -> Error {
        Error::Invalid(vec![message])
    }
}

type Result<T = ()> = std::result::Result<T, Error>;

/// Joins modules into one.
pub fn link(inputs: &[Input], options: &Options) -> Result<Vec<u32>> {
    let mut program = read::read(inputs, options)?;
    entry_points::check_names(&program)?;

    let shapes = classes::classify(&program, Names::Ignored)?;
    let bindings = symbols::resolve(&program, &shapes, options)?;
    let sharing = clashes::sharing_blocks(&program, &bindings);
    let mut tied = groups::Groups::new(program.facts.len());
    names::unify(&mut program, &shapes, &bindings, &mut tied)?;
    casts::insert(&mut program, &shapes, &bindings)?;
    symbols::bind(&mut program, &bindings);
    symbols::hide(&mut program, options);

    let reach = reach::Reach::new(&program);
    let twins = clashes::stripped_twins(&program, &reach, &shapes);
    names::lend(&mut program, &shapes, &twins, &mut tied)?;

    let classes = classes::classify(&program, Names::Compared)?;
    let sizes = workgroup_size::declared(&program, &shapes, &classes);
    let repeats = merge::prepare(&mut program, &classes);
    // Only before merging does each variable tell which module it is from.
    clashes::check(&program, &reach, &repeats, sharing, options)?;
    merge::merge(&mut program, &repeats);

    let reach = reach::Reach::new(&program);
    workgroup_size::check_readers(&program, &reach, &shapes, &sizes)?;
    workgroup_size::confine(&mut program, &sizes)?;
    entry_points::complete_interfaces(&mut program, &reach);
    order::sort(&mut program)?;
    write::write(&program, options.max_id_bound)
}
