//! Internal to spirula: the SPIR-V validator.
