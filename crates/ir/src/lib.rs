//! Internal to spirula: the mutable SSA form.
