// The calling convention of `web/wasm/src/lib.rs`.

import { SpirulaError } from "./error.js";
import type { Bytes, Compiled, Diagnostic, ErrorKind } from "./types.js";

interface Exports {
  memory: WebAssembly.Memory;
  spirula_clear(): void;
  spirula_push(length: number): number;
  spirula_call(): void;
  spirula_address(index: number): number;
  spirula_length(index: number): number;
}

interface Answer<T> {
  value: T;
  error?: { kind: ErrorKind; message: string; diagnostics: Diagnostic[] };
}

export const encode = (text: string): Bytes => new TextEncoder().encode(text);
export const decode = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);

/** Addresses above 2 GiB arrive as negative numbers. The view is good until the next call. */
function view(exports: Exports, address: number, length: number): Uint8Array {
  return new Uint8Array(exports.memory.buffer, address >>> 0, length >>> 0);
}

function read(exports: Exports, index: number): Bytes {
  return view(exports, exports.spirula_address(index), exports.spirula_length(index)).slice();
}

/** Calls the WebAssembly module, and starts it afresh after a trap. */
export class Instance {
  readonly #compiled: WebAssembly.Module;
  #exports: Exports | undefined;

  constructor(compiled: Compiled) {
    this.#compiled = compiled;
  }

  call<T>(operation: string, options: unknown, ...inputs: Uint8Array[]): { value: T; data: Bytes } {
    const [answer, data] = this.#exchange([
      encode(JSON.stringify({ operation, options })),
      ...inputs,
    ]);
    const { value, error } = JSON.parse(decode(answer)) as Answer<T>;
    if (error) throw new SpirulaError(error.kind, error.message, error.diagnostics);
    return { value, data };
  }

  #exchange(buffers: Uint8Array[]): [Bytes, Bytes] {
    this.#exports ??= new WebAssembly.Instance(this.#compiled).exports as unknown as Exports;
    const exports = this.#exports;
    let called = false;
    try {
      for (const buffer of buffers) {
        view(exports, exports.spirula_push(buffer.length), buffer.length).set(buffer);
      }
      called = true;
      exports.spirula_call();
      const answer: [Bytes, Bytes] = [read(exports, 0), read(exports, 1)];
      exports.spirula_clear();
      return answer;
    } catch (cause) {
      // A trap unwinds nothing, so the instance's stack and heap cannot be used again.
      this.#exports = undefined;
      const panic = called ? panicMessage(exports) : "";
      const why = panic || `probably for lack of memory (${cause})`;
      throw new SpirulaError("Trap", `WebAssembly stopped: ${why}`);
    }
  }
}

function panicMessage(exports: Exports): string {
  try {
    return decode(read(exports, 0));
  } catch {
    // After a stack overflow even this traps.
    return "";
  }
}
