//! Internal to spirula: optimization passes and recipes.
