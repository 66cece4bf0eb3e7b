// The input beside the result, or beside what is wrong with it.

import { EditorView, lineNumbers, placeholder as prompt } from "@codemirror/view";
import { button, element, fill, h, paged, placeholder } from "../dom";
import { Editor, readOnly } from "../editor/editor";
import { assembly } from "../editor/languages";
import { type Note, notes, setNotes, setTint, tint } from "../editor/marks";
import { counted, place, sentence } from "../format";
import type { Problem, Report } from "../model";

const TITLES: Record<string, string> = {
  Invalid: "The module is invalid",
  Syntax: "The text does not assemble",
  Malformed: "The module is malformed",
  Unsupported: "The optimizer cannot take this module",
};

export class CompareView {
  readonly #before = new Editor(element("before"), "Assembly before");
  readonly #after = new Editor(element("after"), "Assembly after");

  constructor(readonly edited: () => void) {}

  get text(): string {
    return this.#before.view.state.doc.toString();
  }

  open(name: string, text: string): void {
    element("input-name").textContent = name;
    const listener = EditorView.updateListener.of((update) => update.docChanged && this.edited());
    const hint = prompt("You can paste SPIR-V assembly here.");
    this.#before.load(text, lineNumbers(), assembly, notes, tint, listener, hint);
    scrollToCode(this.#before, text);
  }

  show({ result, failure }: Report, isNew: boolean): void {
    const problems = failure && failure.kind !== "BadOption" ? failure.problems : [];
    const removed = result && { className: "removed", lines: result.removed };
    const placed = problems.flatMap(asNote);
    this.#before.view.dispatch({ effects: [setNotes.of(placed), setTint.of(removed)] });
    if (isNew && placed[0]) this.#before.goTo(placed[0].line);
    this.#after.load(result?.text ?? "", lineNumbers(), assembly, tint, readOnly);
    if (result) {
      this.#after.view.dispatch({
        effects: setTint.of({ className: "added", lines: result.added }),
      });
      this.#setPane("After");
      scrollToCode(this.#after, result.text);
    } else if (failure && problems.length > 0) {
      const list = h("ul", "items");
      const more = paged(list, problems, (problem) => this.#item(problem));
      const title = h("h3", "error", TITLES[failure.kind] ?? "The optimizer failed");
      this.#setPane(counted(problems.length, "error"), title, list, more);
    } else {
      this.#setPane("After", placeholder("No result"));
    }
  }

  showMessage(title: string, message: string): void {
    const hint = "Open a SPIR-V binary, assembly text or a hex dump, or pick an example.";
    this.#setPane(
      "After",
      placeholder(h("h3", "error", title), h("p", "cause", message), h("p", "", hint)),
    );
  }

  /** Content takes the place of the result's editor. */
  #setPane(title: string, ...content: Node[]): void {
    element("after-title").textContent = title;
    element("after").hidden = content.length > 0;
    element("problems").hidden = content.length === 0;
    fill(element("problems"), ...content);
  }

  #item({ line, message, rule, vuid, source, instruction }: Problem): HTMLElement {
    const facts = [line && `Line ${line}`, source && place(source), vuid ?? rule].filter(Boolean);
    const content = [
      h("small", "", facts.join(" · ")),
      h("span", "", sentence(message)),
      instruction !== undefined && h("code", "", instruction),
    ];
    if (!line) return h("li", "", h("div", "item error", ...content));
    const goThere = () => {
      this.#before.goTo(line);
      this.#before.view.focus();
    };
    return h("li", "", button("item error", goThere, ...content));
  }
}

function asNote({ line, message, span }: Problem): Note[] {
  const label = span ? `column ${span.column}` : "error";
  return line ? [{ line, kind: "error", label, message }] : [];
}

/** The optimizer works on functions, which in a binary's text follow screens of declarations. */
function scrollToCode(editor: Editor, text: string): void {
  const offset = text.startsWith("; SPIR-V") ? text.indexOf(" = OpFunction ") : -1;
  editor.goTo(editor.view.state.doc.lineAt(Math.max(offset, 0)).number, "start");
}
