// Splits the library's graph of a module into one for each function.

import { withUniqueNames } from "../format";
import type { Graph } from "../model";

/** The page's style sheet gives the colours. */
const PREAMBLE = `digraph {
graph [fontname=Helvetica, fontsize=11, labeljust=l, style="rounded,filled", ranksep=0.25];
node [fontname=Courier, fontsize=10, shape=box, style="rounded,filled", height=0.3];
edge [fontname=Helvetica, fontsize=9, arrowsize=0.7];
`;

/** The library escapes line feeds in labels, so no name can start a line. */
export function splitGraph(dot: string): Graph[] {
  const functions = dot.replace(/}\n$/, "").split(/(?<=\n)(?=subgraph cluster_function_)/);
  const graphs = functions.slice(1).map((body) => ({
    id: Number(/\d+/.exec(body)?.[0]),
    name: unescaped(/\nlabel="((?:[^"\\]|\\.)*)"/s.exec(body)?.[1] ?? ""),
    blocks: body.match(/\n\d+ \[/g)?.length ?? 0,
    // XML, and so the drawing, cannot hold these two characters.
    dot: `${PREAMBLE}${body.replace(/[\ufffe\uffff]/g, "\ufffd")}}`,
  }));
  return withUniqueNames(graphs);
}

const unescaped = (label: string) => label.replace(/\\(.)/g, "$1").replaceAll("&amp;", "&");
