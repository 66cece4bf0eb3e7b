// CodeMirror, in the page's colours. It draws only what is in view, so megabytes of text are fine.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { highlightSelectionMatches, search, searchKeymap } from "@codemirror/search";
import { EditorState, type Extension } from "@codemirror/state";
import {
  EditorView,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
} from "@codemirror/view";
import { colours } from "./languages";

const theme = EditorView.theme({
  "&": { height: "100%", fontSize: "12.5px" },
  "&.cm-focused": { outline: "none" },
  // An outline would lie under the gutter.
  "&.cm-focused::after": {
    content: '""',
    position: "absolute",
    inset: 0,
    zIndex: 400,
    border: "2px solid var(--accent)",
    borderRadius: "0 0 8px 8px",
    pointerEvents: "none",
  },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.5" },
  ".cm-content": { caretColor: "var(--text) !important" },
  ".cm-gutters": { background: "var(--surface)", color: "var(--code-comment)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { padding: "0 8px 0 12px" },
  ".cm-placeholder": { color: "var(--muted)" },
  ".cm-activeLineGutter": { background: "none", color: "var(--text)" },
  ".cm-selectionMatch, .cm-searchMatch": { background: "var(--match)" },
  ".cm-searchMatch-selected": { outline: "1px solid var(--text)" },
  ".cm-panels, .cm-tooltip": { background: "var(--page)", color: "var(--text)" },
  ".cm-panels-top, .cm-tooltip": { borderColor: "var(--border)" },
  ".cm-button, .cm-textfield": { background: "var(--surface)", fontSize: "12px" },
});

// Tab is left unbound, so that it moves the focus out of the editor.
const common = [
  theme,
  colours,
  EditorView.lineWrapping,
  history(),
  search({ top: true }),
  highlightSpecialChars(),
  highlightActiveLineGutter(),
  highlightSelectionMatches({ wholeWords: true }),
  keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
];

export class Editor {
  readonly view: EditorView;

  constructor(
    parent: HTMLElement,
    readonly label: string,
  ) {
    this.view = new EditorView({ parent });
  }

  /** Starts afresh, without the history of the last text. */
  load(doc: string, ...extensions: Extension[]): void {
    const label = EditorView.contentAttributes.of({ "aria-label": this.label });
    this.view.setState(EditorState.create({ doc, extensions: [common, label, extensions] }));
  }

  /** Puts the cursor on a line, and scrolls to it. */
  goTo(line: number, y: "start" | "center" = "center"): void {
    const { doc } = this.view.state;
    const anchor = doc.line(Math.min(line, doc.lines)).from;
    const effects = EditorView.scrollIntoView(anchor, { y, yMargin: 0 });
    this.view.dispatch({ selection: { anchor }, effects });
  }
}

export const readOnly = EditorState.readOnly.of(true);
