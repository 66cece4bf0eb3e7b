// What the page adds to the lines of an editor.

import { RangeSetBuilder, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, WidgetType } from "@codemirror/view";
import { h } from "../dom";

/** A message under a line. */
export interface Note {
  line: number;
  kind: "applied" | "missed" | "error";
  label: string;
  message: string;
}

/** Inlining can give one line hundreds of remarks, which would push the source out of view. */
const MAX_NOTES_ON_A_LINE = 8;

class NotesWidget extends WidgetType {
  constructor(readonly notes: Note[]) {
    super();
  }

  toDOM(): HTMLElement {
    const shown = this.notes.slice(0, MAX_NOTES_ON_A_LINE);
    const rows = shown.map((it) => h("div", `note ${it.kind}`, h("b", "", it.label), it.message));
    const left = this.notes.length - shown.length;
    return h("div", "notes", ...rows, left > 0 && h("div", "note", `and ${left} more in the list`));
  }
}

/** Left to itself, Chromium takes the line break too when text replaces a whole line above a note. */
const keepLineBreak = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    const { state } = view;
    if (inputType !== "insertText" || !data || state.selection.main.empty || state.readOnly)
      return false;
    view.dispatch(state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

export const setNotes = StateEffect.define<Note[]>();

export const notes = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(old, { changes, effects, newDoc }) {
    const given = effects.find((effect) => effect.is(setNotes))?.value as Note[] | undefined;
    if (!given) return old.map(changes);
    const byLine = new Map<number, Note[]>();
    for (const note of given) {
      const line = Math.min(note.line, newDoc.lines);
      if (!byLine.get(line)?.push(note)) byLine.set(line, [note]);
    }
    const ranges = [...byLine].flatMap(([number, here]) => {
      const { from, to } = newDoc.line(number);
      return [
        Decoration.line({ class: here[0]?.kind === "error" ? "at-fault" : "noted" }).range(from),
        Decoration.widget({ widget: new NotesWidget(here), block: true, side: 1 }).range(to),
      ];
    });
    return Decoration.set(ranges, true);
  },
  provide: (field) => [EditorView.decorations.from(field), keepLineBreak],
});

/** A class, and for each line whether it gets it. */
type Tint = { className: string; lines: Uint8Array };

export const setTint = StateEffect.define<Tint | undefined>();

/** Tints only the lines in view. An edit ends it, since the lines may shift. */
export const tint = StateField.define<Tint | undefined>({
  create: () => undefined,
  update(old, { docChanged, effects }) {
    const effect = effects.find((it) => it.is(setTint));
    return effect ? (effect.value as Tint | undefined) : docChanged ? undefined : old;
  },
  provide: (field) =>
    EditorView.decorations.of(({ state, viewport }) => {
      const [given, builder] = [state.field(field), new RangeSetBuilder<Decoration>()];
      const [mark, last] = [
        Decoration.line({ class: given?.className }),
        state.doc.lineAt(viewport.to),
      ];
      for (let number = state.doc.lineAt(viewport.from).number; number <= last.number; number++) {
        const { from } = state.doc.line(number);
        if (given?.lines[number - 1]) builder.add(from, from, mark);
      }
      return builder.finish();
    }),
});
