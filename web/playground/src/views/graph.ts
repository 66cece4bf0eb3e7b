// The control-flow graph of one function, before and after.

import { button, byId, element, fill, h, placeholder } from "../dom";
import { counted, messageOf } from "../format";
import type { Graph, Report } from "../model";
import { Cancelled, Remote } from "../remote";
import type { Graphviz } from "../work/graphviz";
import { copyDrawing } from "./svg";

/** Graphviz's time grows faster than the graph, so a larger one is drawn only on request. */
const MAX_BLOCKS_UNASKED = 300;
/** Fitting goes no further than this, where labels can just be read. */
const LEAST_FIT = 0.8;
const MOST_FIT = 1.25;
const ZOOM_STEP = 1.25;

export class GraphView {
  readonly #functions = byId("function", HTMLSelectElement);
  readonly #panes = [element("graph-before"), element("graph-after")] as const;
  readonly #worker = new Remote<Graphviz>(
    () => new Worker(new URL("../work/graphviz.ts", import.meta.url), { type: "module" }),
  );
  #sides: (Graph[] | undefined)[] = [];
  #scale = 1;
  #isVisible = false;
  #isDrawn = false;

  constructor() {
    this.#functions.addEventListener("change", () => this.#invalidate());
    element("zoom-in").addEventListener("click", () => this.#zoom(this.#scale * ZOOM_STEP));
    element("zoom-out").addEventListener("click", () => this.#zoom(this.#scale / ZOOM_STEP));
    element("zoom-fit").addEventListener("click", () => this.#zoom(this.#fitting("height")));
    // For scrolling with the arrow keys.
    for (const pane of this.#panes) pane.tabIndex = 0;
  }

  show({ before, result }: Report): void {
    this.#sides = [before?.graphs, result?.after.graphs];
    const names = new Set(
      this.#sides.toReversed().flatMap((side) => side?.map((it) => it.name) ?? []),
    );
    const chosen = this.#functions.value;
    this.#functions.replaceChildren();
    for (const name of names) this.#functions.add(new Option(name, name, false, name === chosen));
    this.#invalidate();
  }

  /** Graphviz is not loaded until the tab is opened. */
  setVisible(isVisible: boolean): void {
    this.#isVisible = isVisible;
    if (isVisible && !this.#isDrawn) this.#invalidate();
  }

  #invalidate(): void {
    this.#worker.cancel();
    this.#isDrawn = this.#isVisible;
    this.#panes.forEach((pane, index) => {
      const side = this.#sides[index];
      const graph = side?.find(({ name }) => name === this.#functions.value);
      if (!graph) fill(pane, placeholder(side ? "This side has no such function." : "No graph"));
      else if (graph.blocks > MAX_BLOCKS_UNASKED)
        this.#offer(pane, graph, "This may take a while to draw.");
      else if (this.#isVisible) void this.#draw(pane, graph);
      else fill(pane);
    });
  }

  #offer(pane: HTMLElement, graph: Graph, why: string): void {
    const draw = button(
      "",
      () => this.#draw(pane, graph),
      `Draw ${counted(graph.blocks, "block")}`,
    );
    fill(pane, placeholder(h("p", "", why), draw));
  }

  async #draw(pane: HTMLElement, graph: Graph): Promise<void> {
    const waiting = placeholder(
      h("p", "", "Drawing…"),
      button("", () => this.#worker.cancel(), "Stop"),
    );
    // The button that had the focus is about to go.
    if (pane.contains(document.activeElement)) pane.focus();
    fill(pane, waiting);
    try {
      const markup = await this.#worker.call("svg", graph.dot);
      const label = `Control flow of ${graph.name}: ${counted(graph.blocks, "block")}`;
      fill(pane, copyDrawing(markup, label));
      this.#zoom(Math.max(this.#fitting("width"), LEAST_FIT));
    } catch (error) {
      if (error instanceof Cancelled) {
        if (waiting.isConnected) this.#offer(pane, graph, "Drawing was stopped.");
        return;
      }
      // After a trap, Graphviz's memory cannot be trusted.
      this.#worker.end();
      this.#offer(pane, graph, `Graphviz failed: ${messageOf(error)}`);
    }
  }

  #drawings(): { pane: HTMLElement; svg: SVGSVGElement }[] {
    return this.#panes.flatMap((pane) =>
      Array.from(pane.querySelectorAll("svg"), (svg) => ({ pane, svg })),
    );
  }

  /** The scale at which both drawings fit in width, or in height too. */
  #fitting(extent: "width" | "height"): number {
    const scales = this.#drawings().flatMap(({ pane, svg }) => {
      const { width, height } = svg.viewBox.baseVal;
      return [
        pane.clientWidth / width,
        extent === "height" ? pane.clientHeight / height : MOST_FIT,
      ];
    });
    return Math.min(MOST_FIT, ...scales);
  }

  #zoom(scale: number): void {
    this.#scale = scale;
    for (const { svg } of this.#drawings()) {
      svg.style.width = `${Math.floor(svg.viewBox.baseVal.width * scale)}px`;
    }
  }
}
