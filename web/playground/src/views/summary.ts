// The figures and messages that stay in view above the tabs.

import type { FunctionStatistics } from "spirula";
import { type Child, element, fill, h, paged } from "../dom";
import { count, sentence, size } from "../format";
import type { Report, Side } from "../model";
import { type Check, headline } from "./verification";

/** `12 → 9`, with a dash for a figure that one side lacks. */
export function change(before?: number, after?: number, format = count): HTMLElement {
  const text = (value?: number) => (value === undefined ? "–" : format(value));
  return h("span", "change", h("span", "", `${text(before)} → `), h("b", "", text(after)));
}

/** More registers or bytes may be the price of fewer steps, so growth is not shown as a fault. */
function percent(before?: number, after?: number): Child {
  if (!before || after === undefined) return undefined;
  const share = Math.round((100 * (after - before)) / before);
  if (share === 0) return undefined;
  return h(
    "span",
    share < 0 ? "badge good" : "badge",
    `${share < 0 ? "−" : "+"}${Math.abs(share)}%`,
  );
}

const card = (title: string, ...value: Child[]) =>
  h("div", "card", h("h2", "", title), h("p", "", ...value));

export function showSummary({ before, result }: Report, check: Check): void {
  const figure = (title: string, [old, now]: (number | undefined)[], format = count) => {
    if (now === undefined) return card(title, old === undefined ? "–" : format(old));
    return card(title, change(old, now, format), percent(old, now));
  };
  const sides: (Side | undefined)[] = [before, result?.after];
  const total = (add: (sum: number, it: FunctionStatistics) => number) =>
    sides.map((side) => side?.functions?.reduce(add, 0));
  const found = check.state === "done" && check.found.verdict === "same" ? check.found : undefined;
  const { text, tone } = headline(check);
  fill(
    element("summary"),
    figure(
      "Size",
      sides.map((side) => side?.module.length),
      size,
    ),
    figure(
      "Instructions",
      total((sum, it) => sum + it.instructions),
    ),
    figure(
      "Loops",
      total((sum, it) => sum + it.loops.length),
    ),
    figure("Instructions run by verify", [found?.executedBefore, found?.executedAfter], brief),
    card("Verdict of verify", result ? h("b", `verdict ${tone}`, text) : "–"),
  );
}

const brief = (value: number) => value.toLocaleString("en", { notation: "compact" });

export function showNotices({ result, failure }: Report): void {
  const refusals = failure?.kind === "BadOption" ? failure.problems.map((it) => it.message) : [];
  const [messages, tone] = result ? [result.warnings, "warning"] : [refusals, "error"];
  const list = h("div", "");
  const more = paged(list, messages, (message) => h("p", tone, sentence(message)));
  fill(element("notice"), ...(messages.length > 0 ? [list, more] : []));
}
