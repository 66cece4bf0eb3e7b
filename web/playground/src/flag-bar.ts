// The controls for flags. The text field is their only state, which the others read and edit.

import type { PassInfo } from "spirula";
import { byId } from "./dom";
import { setUpFlagDialog } from "./flag-dialog";
import { joinWords, splitWords, valueOfFlag, withFlag } from "./flag-text";

const TARGET_ENV = "--target-env";

export class FlagBar {
  readonly #field = byId("flags", HTMLInputElement);
  readonly #target = byId("target", HTMLSelectElement);
  readonly #recipes = new Map(
    Array.from(document.querySelectorAll<HTMLElement>("[data-recipe]"), (control) => [
      control.dataset.recipe ?? "",
      control,
    ]),
  );
  #passes: readonly PassInfo[] = [];

  /** `changed` is told whether the user may still be typing. */
  constructor(readonly changed: (isTyping: boolean) => void) {
    this.#field.addEventListener("input", () => this.#edited(true));
    this.#field.addEventListener("keydown", ({ key }) => key === "Enter" && this.#edited(false));
    this.#target.addEventListener("change", () =>
      this.#set(TARGET_ENV, this.#target.value || undefined),
    );
    for (const [flag, control] of this.#recipes) {
      control.addEventListener("click", () => {
        this.#set(flag, this.has(flag) ? undefined : "", [...this.#recipes.keys()]);
      });
    }
    this.#refresh();
  }

  offer(passes: readonly PassInfo[], targetEnvs: readonly string[]): void {
    this.#passes = passes;
    this.#target.append(...targetEnvs.map((name) => new Option(name)));
    setUpFlagDialog(passes, {
      get: (flag) => valueOfFlag(this.words, flag),
      set: (flag, value) => this.#set(flag, value),
    });
    this.#refresh();
  }

  get words(): string[] {
    return splitWords(this.#field.value);
  }

  has(flag: string): boolean {
    return valueOfFlag(this.words, flag) !== undefined;
  }

  /** The chosen passes whose purpose is to change what the module does. */
  get changingMeaning(): string[] {
    const passes = this.#passes.filter((pass) => !pass.keepsMeaning && this.has(pass.flag));
    return passes.map((pass) => pass.flag);
  }

  markInvalid(isInvalid: boolean): void {
    this.#field.setAttribute("aria-invalid", String(isInvalid));
  }

  #set(flag: string, value: string | undefined, rivals?: string[]): void {
    this.#field.value = joinWords(withFlag(this.words, flag, value, rivals));
    this.#edited(false);
  }

  #edited(isTyping: boolean): void {
    this.#refresh();
    this.changed(isTyping);
  }

  #refresh(): void {
    this.#target.value = valueOfFlag(this.words, TARGET_ENV) ?? "";
    for (const [flag, control] of this.#recipes) {
      control.setAttribute("aria-pressed", String(this.has(flag)));
    }
  }
}
