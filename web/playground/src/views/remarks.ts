// The remarks under their source lines, and as a list.

import { lineNumbers } from "@codemirror/view";
import { button, byId, element, fill, h, paged, placeholder } from "../dom";
import { Editor, readOnly } from "../editor/editor";
import { assembly, shaderSource } from "../editor/languages";
import { type Note, notes, setNotes } from "../editor/marks";
import { count, place, sentence } from "../format";
import type { PlacedRemark, Result } from "../model";

const NO_SOURCE =
  "This module embeds no source, so the remarks stand in its assembly. To see them beside your " +
  "code, compile with glslang -g or dxc -Zi.";

const kindOf = (remark: PlacedRemark) => (remark.applied ? "applied" : "missed");

export class RemarksView {
  readonly #editor = new Editor(element("source"), "Source with remarks");
  readonly #files = byId("source-file", HTMLSelectElement);
  #result: Result | undefined;

  constructor() {
    this.#files.addEventListener("change", () => this.#showListing(this.#files.selectedIndex));
  }

  show(result: Result | undefined): void {
    this.#result = result;
    const { listings = [], remarks = [] } = result ?? {};
    element("remark-count").textContent = result ? count(remarks.length) : "";
    fill(this.#files, ...listings.map(({ name }) => new Option(name)));
    this.#files.hidden = !result;
    this.#showListing(remarks[0]?.at?.listing ?? 0);
    const list = h("ul", "items");
    const more = paged(list, remarks, (remark) => this.#item(remark));
    const hint = listings[0]?.isAssembly && h("p", "hint", NO_SOURCE);
    const nothing = result
      ? "These passes had nothing to say about a loop or a block."
      : "No result";
    fill(
      element("remark-list"),
      ...(remarks.length > 0 ? [hint, list, more] : [placeholder(nothing)]),
    );
  }

  #showListing(index: number): void {
    this.#files.selectedIndex = index;
    const { text = "", isAssembly, numbers } = this.#result?.listings[index] ?? {};
    const gutter = lineNumbers({ formatNumber: (line) => String(numbers?.[line - 1] ?? line) });
    this.#editor.load(text, gutter, isAssembly ? assembly : shaderSource, notes, readOnly);
    const here = (this.#result?.remarks ?? []).flatMap((remark): Note[] => {
      const { at, transformation: label, message } = remark;
      return at?.listing === index ? [{ line: at.line, kind: kindOf(remark), label, message }] : [];
    });
    this.#editor.view.dispatch({ effects: setNotes.of(here) });
    // A few lines above the first remark show what it is about.
    this.#editor.goTo(Math.max((here[0]?.line ?? 0) - 5, 1), "start");
  }

  #item(remark: PlacedRemark): HTMLElement {
    const { at, source, subject, header, message } = remark;
    const where = `${subject}${header ? ` %${header}` : ""} in ${remark.function}`;
    const content = [
      h("small", "", source ? `${place(source)} · ${where}` : where),
      h("span", "", sentence(message)),
    ];
    const className = `item ${kindOf(remark)}`;
    if (!at) return h("li", "", h("div", className, ...content));
    const goThere = () => {
      if (this.#files.selectedIndex !== at.listing) this.#showListing(at.listing);
      this.#editor.goTo(at.line);
    };
    return h("li", "", button(className, goThere, ...content));
  }
}
