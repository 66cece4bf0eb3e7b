//! Internal to spirula: the SPIR-V interpreter.
