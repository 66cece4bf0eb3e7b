// Optimizes the input, and gathers all that the page shows of it.

import { type Bytes, type Spirula, SpirulaError } from "spirula";
import { valueOfFlag } from "../flag-text";
import { withUniqueNames } from "../format";
import type { Input, Problem, Report, Result, Side } from "../model";
import { findLines, type Lines, linesMissingFrom, moveMarks, withLineFeeds } from "./assembly";
import { splitGraph } from "./graphs";
import { placeRemarks } from "./remarks";

const RENUMBERING = ["--compact-ids", "--canonicalize-ids"];

export function report(spirula: Spirula, input: Input, flags: string[]): Report {
  let before: Side | undefined;
  try {
    before = inspect(spirula, input.binary ?? assemble(spirula, input.text, flags));
    const result = optimize(spirula, before.module, input, flags);
    if (!flags.some((flag) => RENUMBERING.includes(flag))) restoreNames(result.after, before);
    return { before, result };
  } catch (error) {
    if (!(error instanceof SpirulaError)) throw error;
    // The offsets of an internal error are those of a result.
    const lines = before && error.kind !== "Internal" ? findLines(before.module, input.text) : null;
    const problems = error.diagnostics.map(
      (it): Problem => ({ ...it, line: it.span?.line ?? lines?.ofOffset.get(it.wordOffset ?? 0) }),
    );
    return { before, failure: { kind: error.kind, problems } };
  }
}

/** As the program does: numeric ids stay, and the target gives a version to text without one. */
function assemble(spirula: Spirula, text: string, flags: string[]): Bytes {
  const targetEnv = /^; Version: /m.test(text) ? undefined : valueOfFlag(flags, "--target-env");
  return spirula.assemble(text, { preserveNumericIds: true, targetEnv });
}

function inspect(spirula: Spirula, module: Bytes): Side {
  return {
    module,
    functions: ifPossible(() => withUniqueNames(spirula.statistics(module))),
    graphs: ifPossible(() => splitGraph(spirula.controlFlowGraph(module))),
  };
}

/** The views pair functions by name, and after `--strip-debug` only their ids are left. */
function restoreNames({ graphs = [], functions = [] }: Side, before: Side): void {
  const names = new Map(before.graphs?.map(({ id, name }) => [`%${id}`, name]));
  for (const item of [...graphs, ...functions]) item.name = names.get(item.name) ?? item.name;
}

/** The validator says better than these views what is wrong with a module that they cannot take. */
function ifPossible<T>(view: () => T): T | undefined {
  try {
    return view();
  } catch (error) {
    if (error instanceof SpirulaError) return undefined;
    throw error;
  }
}

function optimize(spirula: Spirula, words: Bytes, input: Input, flags: string[]): Result {
  const start = performance.now();
  const { module, remarks, warnings } = spirula.optimize(words, ["--explain", ...flags]);
  const milliseconds = performance.now() - start;
  const text = withLineFeeds(spirula.disassemble(module));
  // Typed text has names and a layout of its own, which are no change.
  const listed = input.binary ? input.text : withLineFeeds(spirula.disassemble(words));
  const removed = linesMissingFrom(text, listed);
  let found: Lines | undefined;
  const lines = () => {
    found ??= findLines(words, input.text);
    return found;
  };
  return {
    after: inspect(spirula, module),
    text,
    removed: input.binary ? removed : moveMarks(removed, listed, input.text),
    added: linesMissingFrom(listed, text),
    ...placeRemarks(remarks, spirula.sources(words), input.text, lines),
    warnings: warnings.map((warning) => warning.message),
    milliseconds,
  };
}
