//! Internal to spirula: the test-case reducer.
