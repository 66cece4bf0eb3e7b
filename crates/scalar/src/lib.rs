//! Internal to spirula: arithmetic on one SPIR-V scalar.
