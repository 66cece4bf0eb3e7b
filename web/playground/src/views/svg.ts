// Graphviz's drawing holds names from the module, so it is not inserted. Its shapes and text are
// copied into new elements, and whatever is not listed here stays behind.

const SVG = "http://www.w3.org/2000/svg";
const ELEMENTS = new Set(["g", "path", "polygon", "polyline", "text"]);
const ATTRIBUTES = [
  "transform",
  "d",
  "points",
  "x",
  "y",
  "text-anchor",
  "font-size",
  "stroke-width",
  "stroke-dasharray",
];
const GROUPS = new Set(["graph", "cluster", "node", "edge"]);
/** The library names a box after the kind of its construct. */
const CONSTRUCT = /^cluster_(loop|continue|selection|switch)_\d+$/;

function copyChildren(from: Element, to: Element): void {
  for (const original of from.children) {
    if (!ELEMENTS.has(original.localName)) continue;
    const copy = to.appendChild(document.createElementNS(SVG, original.localName));
    for (const name of ATTRIBUTES) {
      const value = original.getAttribute(name);
      if (value !== null) copy.setAttribute(name, value);
    }
    const group = original.getAttribute("class") ?? "";
    if (GROUPS.has(group)) copy.classList.add(group);
    const construct =
      group === "cluster" && CONSTRUCT.exec(original.querySelector("title")?.textContent ?? "");
    if (construct) copy.classList.add(`is-${construct[1]}`);
    if (original.localName === "text") copy.textContent = original.textContent;
    else copyChildren(original, copy);
  }
}

/** The style sheet gives it its colours. */
export function copyDrawing(markup: string, label: string): SVGSVGElement {
  const parsed = new DOMParser().parseFromString(markup, "image/svg+xml");
  if (parsed.querySelector("parsererror")) throw new Error("its drawing is not well-formed");
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", parsed.documentElement.getAttribute("viewBox") ?? "");
  svg.setAttribute("role", "img");
  svg.setAttribute("aria-label", label);
  copyChildren(parsed.documentElement, svg);
  return svg;
}
