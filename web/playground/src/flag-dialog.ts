// The list of all flags, with their help.

import type { PassInfo } from "spirula";
import { byId, element, fill, h } from "./dom";

type Flag = Omit<PassInfo, "keepsMeaning">;

interface Flags {
  get(flag: string): string | undefined;
  set(flag: string, value: string | undefined): void;
}

const option = (flag: string, help: string, value?: string): Flag => ({
  flag,
  subject: "Options",
  help,
  value,
  valueRequired: value !== undefined,
});

/** The library lists its passes, but not these. The rarer ones can be typed. */
const OPTIONS = [
  option("--tune", "Also do what pays on one kind of GPU alone: desktop or mobile.", "GPU"),
  option("--strict-floats", "Keep every float result bit for bit."),
  option("--preserve-bindings", "Keep unused resources that have a binding."),
  option("--preserve-interface", "Keep unused input and output variables."),
  option("--preserve-spec-constants", "Keep unused specialization constants."),
  option("--overlapping-bindings", "Treat all buffers and images as overlapping in any way."),
  option("--max-registers", "The register pressure that loop transformations stay under.", "N"),
  option("--loop-unroll-threshold", "How many instructions one Unroll hint may add.", "N"),
  option("--scalar-block-layout", "Check blocks as VK_EXT_scalar_block_layout has it."),
  option("--skip-block-layout", "Do not check the layout of blocks."),
  option("--skip-validation", "Do not validate. If the input is invalid, the result may be too."),
];

function row({ flag, help, value, valueRequired }: Flag, flags: Flags): HTMLElement {
  const [box, field] = [h("input", ""), h("input", "value")];
  box.type = "checkbox";
  box.checked = flags.get(flag) !== undefined;
  field.value = flags.get(flag) ?? "";
  field.placeholder = value ?? "";
  field.setAttribute("aria-label", `Value of ${flag}`);
  box.addEventListener("change", () => {
    if (box.checked && valueRequired && field.value === "") field.focus();
    else flags.set(flag, box.checked ? field.value : undefined);
  });
  field.addEventListener("change", () => {
    box.checked = field.value !== "" || (box.checked && !valueRequired);
    flags.set(flag, box.checked ? field.value : undefined);
  });
  const label = h("label", "", box, h("code", "", flag));
  return h("div", "flag", h("div", "", label, value !== undefined && field), h("p", "", help));
}

export function setUpFlagDialog(passes: readonly PassInfo[], flags: Flags): void {
  const dialog = byId("flag-dialog", HTMLDialogElement);
  const search = byId("flag-search", HTMLInputElement);
  const opener = byId("all-flags", HTMLButtonElement);
  const list = () => {
    const wanted = search.value.trim().toLowerCase();
    const found = [...OPTIONS, ...passes].filter(({ flag, help }) =>
      `${flag} ${help}`.toLowerCase().includes(wanted),
    );
    const rows = found.flatMap((flag, index) => [
      flag.subject !== found[index - 1]?.subject && h("h3", "", flag.subject),
      row(flag, flags),
    ]);
    fill(element("flag-list"), ...rows, found.length === 0 && h("p", "", "No flag matches."));
  };
  search.addEventListener("input", list);
  element("flag-done").addEventListener("click", () => dialog.close());
  opener.addEventListener("click", () => {
    list();
    dialog.showModal();
  });
  opener.disabled = false;
}
