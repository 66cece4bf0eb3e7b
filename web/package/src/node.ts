import { readFile } from "node:fs/promises";
import { type Compiled, Spirula } from "./shared.js";

export * from "./shared.js";

/** Reads and compiles `spirula.wasm`, which lies beside this file. */
export async function compile(): Promise<Compiled> {
  return WebAssembly.compile(await readFile(new URL("./spirula.wasm", import.meta.url)));
}

/** The library, ready for use. */
export async function load(): Promise<Spirula> {
  return new Spirula(await compile());
}
