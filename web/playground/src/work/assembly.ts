// Relates the words of a module to the lines of its text, whether disassembled or typed.

import type { Bytes } from "spirula";

const HEADER_WORDS = 5;
const OP_LABEL = 248;

/** The editor keeps no other line ending, and would count lines differently. */
export const withLineFeeds = (text: string): string => text.replace(/\r\n?/g, "\n");

/** The line of each opcode. Strings may hold line feeds, and both they and comments any word. */
function opcodeLines(text: string): number[] {
  const lines: number[] = [];
  let line = 1;
  for (const [token] of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|;[^\n]*|\n|[^\s";]+/gs)) {
    if (token === "\n") line++;
    else if (token[0] === '"') line += token.split("\n").length - 1;
    else if (/^Op[A-Z]/.test(token)) lines.push(line);
  }
  return lines;
}

export interface Lines {
  /** By the offset in words of an instruction. */
  ofOffset: Map<number, number>;
  /** By the id of a block. */
  ofLabel: Map<number, number>;
}

/** Finds nothing if the text spells instructions as raw words, which would shift every line. */
export function findLines(module: Bytes, text: string): Lines {
  const view = new DataView(module.buffer, module.byteOffset, module.byteLength);
  const word = (offset: number) => view.getUint32(4 * offset, module[0] === 3);
  const [lines, words] = [opcodeLines(text), module.length >> 2];
  const found: Lines = { ofOffset: new Map(), ofLabel: new Map() };
  let [offset, index] = [HEADER_WORDS, 0];
  for (; offset < words; offset += Math.max(word(offset) >>> 16, 1)) {
    const line = lines[index++] ?? 0;
    found.ofOffset.set(offset, line);
    const isLabel = (word(offset) & 0xffff) === OP_LABEL && offset + 1 < words;
    if (isLabel) found.ofLabel.set(word(offset + 1), line);
  }
  return index === lines.length ? found : { ofOffset: new Map(), ofLabel: new Map() };
}

/**
 * Marks the lines of `text` that `other` lacks. The optimizer keeps ids, so this finds what it
 * changed in linear time, where a diff of an inlined module would take quadratic time.
 */
export function linesMissingFrom(other: string, text: string): Uint8Array {
  const lines = (all: string) => all.split("\n").map((line) => line.trim());
  const present = new Set(lines(other));
  // Line markers repeat and move with the code, so they would only speckle the marks.
  const isCode = (line: string) => line !== "" && !/^(;|OpLine |OpNoLine)/.test(line);
  return Uint8Array.from(lines(text), (line) => Number(isCode(line) && !present.has(line)));
}

/** Carries marks on the lines of one text over to another text of the same module. */
export function moveMarks(marks: Uint8Array, from: string, to: string): Uint8Array {
  const [sources, targets] = [opcodeLines(from), opcodeLines(to)];
  if (sources.length !== targets.length) return new Uint8Array();
  const moved = new Uint8Array(targets.at(-1) ?? 0);
  targets.forEach((line, index) => {
    if (marks[(sources[index] ?? 0) - 1]) moved[line - 1] = 1;
  });
  return moved;
}
