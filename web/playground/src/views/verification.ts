// The verdict of `verify`, and what it rests on.

import type { Verification } from "spirula";
import { element, fill, h } from "../dom";
import { count, sentence } from "../format";

export type Check =
  | { state: "running" }
  | { state: "skipped"; why: string }
  | { state: "done"; found: Verification; changingMeaning: string[] };

const METHOD =
  "An interpreter runs the input and the result on the same made-up data, steers that data into " +
  "code that has not run yet, and compares all that they write. This is testing, not proof.";

export function headline(check: Check): { text: string; tone: string } {
  if (check.state === "running") return { text: "Verifying…", tone: "" };
  if (check.state === "skipped") return { text: "Not verified", tone: "" };
  const { verdict, restsOnLittle } = check.found;
  if (verdict === "inconclusive") return { text: "Inconclusive", tone: "warning" };
  if (verdict === "differs") {
    return { text: "Differs", tone: check.changingMeaning.length > 0 ? "warning" : "error" };
  }
  return restsOnLittle
    ? { text: "Same, on little evidence", tone: "warning" }
    : { text: "Same results", tone: "good" };
}

function details(found: Verification, changingMeaning: string[]): (HTMLElement | false)[] {
  const blame =
    changingMeaning.length > 0
      ? `You chose ${changingMeaning.join(" and ")}, which may change what a module does.`
      : "These flags should keep what a module does. Please report this, with the module.";
  const facts = Object.entries({
    "Inputs compared": count(found.inputsCompared),
    "Values compared": count(found.valuesCompared),
    "Blocks reached": `${count(found.blocksReached)} of ${count(found.blocks)}`,
    "Instructions executed before": count(found.executedBefore),
    "Instructions executed after": count(found.executedAfter),
  }).flatMap(([name, value]) => [h("dt", "", name), h("dd", "", value)]);
  return [
    found.reason !== undefined && h("p", "cause", sentence(found.reason)),
    found.verdict === "differs" && h("p", "", blame),
    found.inputsCompared > 0 && h("dl", "", ...facts),
    found.advice.length > 0 && h("p", "", "The command spirula verify can go further:"),
    h("ul", "", ...found.advice.map((line) => h("li", "", sentence(line)))),
  ];
}

export function showVerification(check: Check): void {
  const { text, tone } = headline(check);
  const content = h(
    "div",
    "prose",
    h("h2", `verdict ${tone}`, text),
    h("p", "hint", METHOD),
    check.state === "skipped" && h("p", "", check.why),
    ...(check.state === "done" ? details(check.found, check.changingMeaning) : []),
  );
  fill(element("verify"), content);
}
