import { element } from "./dom";

/** The row of tabs, with the arrow keys that ARIA's pattern asks for. */
export class Tabs {
  readonly #tabs = Array.from(document.querySelectorAll<HTMLElement>("[role=tab]"));

  constructor(readonly selected: (panel: string) => void) {
    this.#tabs.forEach((tab, index) => {
      // A panel without controls needs the focus itself, to be scrolled by keys.
      const panel = element(panelOf(tab));
      if (panel.classList.contains("scroll")) panel.tabIndex = 0;
      tab.addEventListener("click", () => this.select(panelOf(tab)));
      tab.addEventListener("keydown", (event) => {
        const moves = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 };
        if (!(event.key in moves) || event.altKey) return;
        const next = this.#tabs.at(moves[event.key as keyof typeof moves] % this.#tabs.length);
        next?.focus();
        next?.click();
        event.preventDefault();
      });
    });
  }

  select(panel: string): void {
    for (const tab of this.#tabs) {
      const isSelected = panelOf(tab) === panel;
      tab.setAttribute("aria-selected", String(isSelected));
      tab.tabIndex = isSelected ? 0 : -1;
      element(panelOf(tab)).classList.toggle("selected", isSelected);
    }
    this.selected(panel);
  }
}

const panelOf = (tab: HTMLElement) => tab.getAttribute("aria-controls") ?? "";
