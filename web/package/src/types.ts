/** A binary module in either byte order. A Node `Buffer` is a `Uint8Array`. */
export type Binary = Uint8Array | Uint32Array | ArrayBuffer;

/** Bytes that belong to the caller, and stay good after later calls. */
export type Bytes = Uint8Array<ArrayBuffer>;

/** A place in the source from which a module was compiled. Lines count from 1. */
export interface SourceLocation {
  file: string;
  line: number;
}

/** One message, with whatever is known of its place. The wording may change between releases. */
export interface Diagnostic {
  severity: "error" | "warning";
  message: string;
  /** The family of validation rules, such as `memory`. */
  rule?: string;
  /** The Vulkan valid usage id of the rule. */
  vuid?: string;
  /** The offset in words of the instruction at fault. */
  wordOffset?: number;
  /** The instruction at fault, as assembly. */
  instruction?: string;
  source?: SourceLocation;
  /** The place in assembly text or a hex dump, in code points. Lines and columns count from 1. */
  span?: { line: number; column: number; width: number };
}

export type ErrorKind =
  /** An option or a flag is unknown, or has a bad value. */
  | "BadOption"
  /** Assembly text or a hex dump does not parse. */
  | "Syntax"
  /** The words are not SPIR-V, or do not match its grammar. */
  | "Malformed"
  /** The module breaks a rule of the specification or of the target environment. */
  | "Invalid"
  /** The module may be valid, but the operation cannot handle it or it is past a stated limit. */
  | "Unsupported"
  /** A check found a fault in spirula's own result. Please report it. */
  | "Internal"
  /** WebAssembly stopped the call, after a panic or for lack of memory. Later calls work. */
  | "Trap";

/** What was done to a loop or a block, or what stood in the way. */
export interface Remark {
  /** Such as `fusion`. */
  transformation: string;
  subject: "loop" | "block";
  /** The function's name, or its id. */
  function: string;
  /** The id of the block, or of the loop's header block, in the input. */
  header?: number;
  source?: SourceLocation;
  /** Whether the transformation was made. */
  applied: boolean;
  message: string;
}

export interface Optimized {
  module: Bytes;
  /** What could not be done as asked. */
  warnings: Diagnostic[];
  /** Empty without `--explain`. */
  remarks: Remark[];
}

export interface AssembleOptions {
  /** Gives the module its version. By default, that of a `; Version:` comment, or the latest. */
  targetEnv?: string;
  /** Whether `%12` becomes id 12. By default, all names are numbered in order of first use. */
  preserveNumericIds?: boolean;
}

/** As in `spirv-dis`, the first three are on by default. */
export interface DisassembleOptions {
  header?: boolean;
  indent?: boolean;
  friendlyNames?: boolean;
  /** Add section titles, and decorations as comments. */
  comments?: boolean;
  /** Add each instruction's offset in bytes as a comment. */
  offsets?: boolean;
  /** Indent blocks by their nesting in structured control flow. */
  nestedIndent?: boolean;
  /** Show blocks in structured order. */
  reorderBlocks?: boolean;
}

export interface VerifyOptions {
  /** The entry point's name. By default, all of them. */
  entry?: string;
  /** The first seed. The default is 0. */
  seed?: number;
  /** How many seeds to compare on before the search for more inputs. The default is 8. */
  seeds?: number;
  /** About how many million steps the comparison may take. The default is 40. */
  effort?: number;
  /** Compare floats bit for bit. */
  strictFloats?: boolean;
  /** Compare only what is written, and not which descriptors are used or what is uniform. */
  valuesOnly?: boolean;
}

export interface Verification {
  /** `same` is evidence, not proof. */
  verdict: "same" | "differs" | "inconclusive";
  /** The first difference, or why nothing could be compared. */
  reason?: string;
  /** Whether the verdict is `same` though much of the first module never ran. */
  restsOnLittle: boolean;
  /** What was not reached, and which flags of `spirula verify` would help. */
  advice: string[];
  inputsCompared: number;
  valuesCompared: number;
  /** Instructions, over all inputs. */
  executedBefore: number;
  executedAfter: number;
  /** The first module's blocks that ran, out of `blocks`. */
  blocksReached: number;
  blocks: number;
}

export interface LoopStatistics {
  /** The id of its header block. */
  header: number;
  /** 1 for an outermost loop. */
  depth: number;
  source?: SourceLocation;
  instructions: number;
  registers: number;
  /** How often its body runs, if that is always the same. */
  trips?: number;
  /** How often its body runs at most. */
  mostTrips?: number;
}

export interface FunctionStatistics {
  /** Its name, or else its id. */
  name: string;
  /** Without labels, merges and debug information. */
  instructions: number;
  blocks: number;
  /** The most 32-bit values that are live at once: an estimate. */
  registers: number;
  /** The same without what a GPU keeps once for a whole subgroup. */
  gpuRegisters: number;
  /** Outer before inner. */
  loops: LoopStatistics[];
}

/** A source file that a module embeds. */
export interface SourceFile {
  file: string;
  text: string;
}

/** A pass or a recipe of the optimizer. */
export interface PassInfo {
  /** With its dashes. */
  flag: string;
  /** The title of its group. */
  subject: string;
  help: string;
  /** The name of its value, if it takes one. */
  value?: string;
  valueRequired: boolean;
  /** False for a pass whose purpose is to change the interface or the results. */
  keepsMeaning: boolean;
}

/** What `compile` gives: a `WebAssembly.Module`, which can be posted to a worker. */
export type Compiled = object;
