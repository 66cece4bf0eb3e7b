import { decode, encode, Instance } from "./instance.js";
import type {
  AssembleOptions,
  Binary,
  Bytes,
  Compiled,
  DisassembleOptions,
  FunctionStatistics,
  Optimized,
  PassInfo,
  SourceFile,
  Verification,
  VerifyOptions,
} from "./types.js";

function bytesOf(module: Binary): Uint8Array {
  if (ArrayBuffer.isView(module)) {
    return new Uint8Array(module.buffer, module.byteOffset, module.byteLength);
  }
  // `instanceof` fails for a buffer of another realm, such as a frame or a test runner's sandbox.
  if (typeof module?.byteLength === "number") return new Uint8Array(module);
  throw new TypeError("a module must be a Uint8Array, a Uint32Array or an ArrayBuffer");
}

/** Whether the bytes start with SPIR-V's magic number, in either byte order. */
export function isBinary(module: Binary): boolean {
  const start = bytesOf(module).subarray(0, 4).join();
  return start === "3,2,35,7" || start === "7,35,2,3";
}

/**
 * The library, as `load` gives it. Each method blocks its thread until it is done, and throws a
 * `SpirulaError` if it fails.
 */
export class Spirula {
  readonly version: string;
  /** Every pass and recipe, grouped by subject. */
  readonly passes: readonly PassInfo[];
  /** The values of `--target-env`. */
  readonly targetEnvs: readonly string[];
  readonly #instance: Instance;

  constructor(compiled: Compiled) {
    this.#instance = new Instance(compiled);
    const about = this.#instance.call<Spirula>("about", null).value;
    this.version = about.version;
    this.passes = about.passes;
    this.targetEnvs = about.targetEnvs;
  }

  /** Validates a module, applies flags of `spirula opt` such as `["-O"]`, and validates the result. */
  optimize(module: Binary, flags: readonly string[]): Optimized {
    const { value, data } = this.#instance.call<Optimized>("optimize", flags, bytesOf(module));
    return { ...value, module: data };
  }

  /** Throws if the module is invalid. It takes flags of `spirula val`, such as `--target-env`. */
  validate(module: Binary, flags: readonly string[] = []): void {
    this.#instance.call("validate", flags, bytesOf(module));
  }

  /** Assembles text in the syntax of `spirv-as`. The result is not validated. */
  assemble(text: string, options: AssembleOptions = {}): Bytes {
    return this.#instance.call("assemble", options, encode(text)).data;
  }

  /** Reads a hex dump: words or bytes, bare or in a C array. */
  fromHex(text: string): Bytes {
    return this.#instance.call("fromHex", null, encode(text)).data;
  }

  /** The assembly text of a module, which need not be valid. */
  disassemble(module: Binary, options: DisassembleOptions = {}): string {
    return decode(this.#instance.call("disassemble", options, bytesOf(module)).data);
  }

  /** Runs both modules in the interpreter on made-up inputs. Neither is validated. */
  verify(before: Binary, after: Binary, options: VerifyOptions = {}): Verification {
    const modules = [before, after].map(bytesOf);
    return this.#instance.call<Verification>("verify", options, ...modules).value;
  }

  /** The figures of each function that has a body. */
  statistics(module: Binary): FunctionStatistics[] {
    return this.#instance.call<FunctionStatistics[]>("statistics", null, bytesOf(module)).value;
  }

  /** The control flow in Graphviz's language. */
  controlFlowGraph(module: Binary): string {
    return decode(this.#instance.call("controlFlowGraph", null, bytesOf(module)).data);
  }

  /** The source files that the module's debug information embeds. */
  sources(module: Binary): SourceFile[] {
    return this.#instance.call<SourceFile[]>("sources", null, bytesOf(module)).value;
  }
}
