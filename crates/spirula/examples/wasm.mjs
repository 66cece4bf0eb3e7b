// Optimizes a shader with the WebAssembly build of wasm.rs, to standard output:
//   node wasm.mjs wasm.wasm in.spv > out.spv
import { readFileSync } from "node:fs";

const [library, shader] = process.argv.slice(2).map((path) => readFileSync(path));
const { exports } = (await WebAssembly.instantiate(library)).instance;

/** @param {number} length @returns {Uint8Array} a view that is good until the next call */
function buffer(length) {
  const address = exports.spirula_buffer(length);
  return new Uint8Array(exports.memory.buffer, address, length);
}

buffer(shader.length).set(shader);
const length = exports.spirula_optimize();
(length > 0 ? process.stdout : process.stderr).write(buffer(Math.abs(length)));
process.exitCode = length > 0 ? 0 : 1;
