// The figures of each function and each loop.

import type { FunctionStatistics, LoopStatistics } from "spirula";
import { type Child, element, fill, h, paged, placeholder } from "../dom";
import { count, place } from "../format";
import type { Report } from "../model";
import { change } from "./summary";

const METHOD =
  "Instructions are counted without labels, merges and debug information. Registers are an " +
  "estimate of the 32-bit values that are live at once. A dash marks a function that one side " +
  "lacks, as after inlining.";

function table<T>(
  title: string,
  heads: string[],
  rows: T[],
  cells: (row: T) => Child[],
): HTMLElement {
  if (rows.length === 0) return h("div", "", h("h2", "", title), h("p", "hint", "None"));
  const body = h("tbody", "");
  const more = paged(body, rows, (row) => h("tr", "", ...cells(row).map((it) => h("td", "", it))));
  const head = h("thead", "", h("tr", "", ...heads.map((text) => h("th", "", text))));
  return h("div", "", h("h2", "", title), h("table", "", head, body), more);
}

function functionTable(before: FunctionStatistics[], after: FunctionStatistics[]): HTMLElement {
  const byName = (side: FunctionStatistics[]) => new Map(side.map((it) => [it.name, it]));
  const [old, now] = [byName(before), byName(after)];
  const names = [...new Set([...now.keys(), ...old.keys()])];
  return table(
    "Functions",
    ["Function", "Instructions", "Blocks", "Loops", "Registers"],
    names,
    (name) => {
      const [a, b] = [old.get(name), now.get(name)];
      return [
        h("code", "", name),
        change(a?.instructions, b?.instructions),
        change(a?.blocks, b?.blocks),
        change(a?.loops.length, b?.loops.length),
        change(a?.registers, b?.registers),
      ];
    },
  );
}

function trips({ trips, mostTrips }: LoopStatistics): string {
  if (trips !== undefined) return count(trips);
  return mostTrips === undefined ? "unknown" : `≤ ${count(mostTrips)}`;
}

function loopTable(title: string, functions: FunctionStatistics[]): HTMLElement {
  const rows = functions.flatMap(({ name, loops }) => loops.map((loop) => ({ name, loop })));
  return table(
    title,
    ["Loop", "Depth", "Instructions", "Trips", "Registers"],
    rows,
    ({ name, loop }) => [
      h(
        "span",
        "",
        h("code", "", `%${loop.header} in ${name}`),
        loop.source && h("small", "", place(loop.source)),
      ),
      count(loop.depth),
      count(loop.instructions),
      trips(loop),
      count(loop.registers),
    ],
  );
}

export function showStatistics(report: Report): void {
  const [before, after] = [report.before?.functions, report.result?.after.functions];
  const loops = (title: string, side?: FunctionStatistics[]) => side && loopTable(title, side);
  const content =
    before &&
    h(
      "div",
      "tables",
      h("div", "pair", loops("Loops before", before), loops("Loops after", after)),
      functionTable(before, after ?? []),
      h("p", "hint", METHOD),
    );
  fill(element("statistics"), content ?? placeholder("No figures"));
}
