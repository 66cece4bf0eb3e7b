import { type Compiled, Spirula } from "./shared.js";

export * from "./shared.js";

/** Fetches and compiles `spirula.wasm`, which lies beside this file. Bundlers follow the address. */
export async function compile(): Promise<Compiled> {
  const url = new URL("./spirula.wasm", import.meta.url);
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot fetch ${url}: status ${response.status}`);
  // Streaming needs the exact media type, which not every server sends.
  return response.headers.get("content-type") === "application/wasm"
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}

/** The library, ready for use. */
export async function load(): Promise<Spirula> {
  return new Spirula(await compile());
}
