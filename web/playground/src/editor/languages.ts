// Colours for assembly and for shader source.

import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { clike } from "@codemirror/legacy-modes/mode/clike";
import { tags } from "@lezer/highlight";

export const assembly = StreamLanguage.define({
  startState: () => ({ inString: false }),
  token(stream, state) {
    if (state.inString || stream.eat('"')) {
      stream.match(/^[^"\\]*(?:\\.?[^"\\]*)*/);
      state.inString = !stream.eat('"');
      return "string";
    }
    if (stream.eatSpace()) return null;
    // Line markers are a third of a debug build, and are dimmed to let the code show.
    if (stream.match(/^(;|OpLine\b|OpNoLine\b).*/)) return "comment";
    if (stream.match(/^%\S+/)) return "variableName.special";
    if (stream.match(/^Op[A-Z]\w*/)) return "keyword";
    if (stream.match(/^[-+]?\d[\w.+-]*/)) return "number";
    if (!stream.match(/^\w+/)) stream.next();
    return null;
  },
});

const set = (words: string) => Object.fromEntries(words.split(" ").map((word) => [word, true]));

/** GLSL, HLSL and Slang, roughly. */
export const shaderSource = StreamLanguage.define(
  clike({
    name: "shader",
    keywords: set(
      "break buffer case cbuffer const continue default discard do else false flat for groupshared " +
        "if in inout layout out readonly return shared static struct switch true uniform while writeonly",
    ),
    // The package's declarations say that this is a set of words, but the mode also calls a function.
    types: ((word: string) => TYPE.test(word)) as unknown as Record<string, boolean>,
    hooks: {
      "#": (stream: { skipToEnd(): void }) => {
        stream.skipToEnd();
        return "meta";
      },
    },
  }),
);

const TYPE =
  /^(void|(bool|u?int|half|float|double)([1-4](x[1-4])?)?|[biud]?(vec|mat)[2-4](x[2-4])?|[iu]?(sampler|image)[1-3C]\w*)$/;

export const colours = syntaxHighlighting(
  HighlightStyle.define([
    { tag: tags.keyword, color: "var(--code-keyword)" },
    { tag: [tags.special(tags.variableName), tags.typeName], color: "var(--code-name)" },
    { tag: tags.number, color: "var(--code-number)" },
    { tag: tags.string, color: "var(--code-string)" },
    { tag: [tags.comment, tags.meta], color: "var(--code-comment)" },
  ]),
);
