//! Internal to spirula: analyses over the SSA form.
