// What the optimizer's worker gives the page. Lines count from 1.

import type { Bytes, Diagnostic, ErrorKind, FunctionStatistics, Remark } from "spirula";

/** The module to optimize. */
export interface Input {
  /** Its assembly, with `\n` between lines. */
  text: string;
  /** The user's own bytes, which are what counts until the text is edited. */
  binary?: Bytes;
}

export interface Problem extends Diagnostic {
  /** In the input's text. */
  line?: number;
}

export interface Graph {
  /** The function's. */
  id: number;
  name: string;
  blocks: number;
  /** In Graphviz's language. */
  dot: string;
}

/** The input or the result. An invalid module may have no figures and no graphs. */
export interface Side {
  module: Bytes;
  functions?: FunctionStatistics[];
  graphs?: Graph[];
}

/** A text that remarks stand in: a source file, or the input's assembly. */
export interface Listing {
  name: string;
  isAssembly: boolean;
  text: string;
  /** The number that each line has for the compiler, if `#line` changes any. */
  numbers?: number[];
}

export interface PlacedRemark extends Remark {
  /** An index into `Result.listings`, and a line of that text. */
  at?: { listing: number; line: number };
}

export interface Result {
  after: Side;
  text: string;
  /** For each line of the input's text and of the result's, 1 if the other has no such line. */
  removed: Uint8Array;
  added: Uint8Array;
  listings: Listing[];
  remarks: PlacedRemark[];
  warnings: string[];
  milliseconds: number;
}

export interface Report {
  before?: Side;
  result?: Result;
  failure?: { kind: ErrorKind; problems: Problem[] };
}
