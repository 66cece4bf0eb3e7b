//! A SPIR-V optimizer, validator, assembler, interpreter and test-case reducer.
