import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { load } from "spirula";
import { BLUR, INVALID, manyLoops, native } from "../../package/test/fixtures.js";
import { launch, Playground } from "./driver.js";

const [spirula, browser] = await Promise.all([load(), launch()]);
after(() => browser.close());
const blur = readFileSync(BLUR);
const large = spirula.assemble(manyLoops(72));

test("a good module shows in every view, and downloads", async (context) => {
  const it = await Playground.visit(context, browser);
  assert.match(await it.text("#summary"), /4,740 B → .*Loops\s+3 → 1.*Same results/s);
  assert.match(await it.text("#before"), /%sum = OpVariable/);
  assert.match(await it.text("#after"), /%main = OpFunction/);
  const removed = (await it.page.locator("#before .removed").allInnerTexts()).join("\n");
  assert.match(removed, /%sum = OpVariable/);
  assert.doesNotMatch(removed, /%main = OpFunction/);
  await it.screenshot("compare");

  await it.tab("Remarks");
  assert.match(await it.lineAbove("as its hint asks"), /^\[\[unroll\]\] for/);
  assert.match(await it.lineAbove("hoisted"), /^for \(int y/);
  await it.screenshot("remarks");

  await it.tab("Statistics");
  assert.match(await it.text("#statistics"), /%60 in main\s*blur.frag:14\s+2\s+41\s+3\s/);
  await it.screenshot("statistics");

  await it.tab("Control flow");
  await it.page.locator("#graph-after svg").waitFor();
  assert.equal(await it.page.locator("#graph-before .node").count(), 16);
  assert.equal(await it.page.locator("#graph-after .is-loop").count(), 1);
  await it.screenshot("graph");

  await it.tab("Verify");
  assert.match(await it.text("#verify"), /Blocks reached\s+17 of 17/);
  await it.screenshot("verify");

  assert.deepEqual(await it.download(), ["blur.opt.spv", native("opt", "-O", BLUR, "-o", "-")]);
});

test("flags come from the buttons, the list and the field", async (context) => {
  const it = await Playground.visit(context, browser);
  const { page } = it;
  await page.getByRole("button", { name: "Size" }).click();
  await page.getByLabel("Target environment").selectOption("vulkan1.2");
  await page.getByRole("button", { name: "All flags" }).click();
  await it.screenshot("flags");
  const options = await page.locator(".flag:not(:has(.value)) code").allInnerTexts();
  assert.ok(options.includes("--strict-floats"), options.join(" "));
  spirula.optimize(
    blur,
    options.filter((flag) => !spirula.passes.some((pass) => pass.flag === flag)),
  );
  await page.getByLabel("Value of --tune").fill("mobile");
  await page.getByLabel("Search the flags").fill("strip-debug");
  await page.getByLabel("--strip-debug", { exact: true }).check();
  await page.getByRole("button", { name: "Done" }).click();
  await it.settled();
  const flags = ["-Os", "--target-env=vulkan1.2", "--tune=mobile", "--strip-debug"];
  assert.equal(await page.locator("#flags").inputValue(), flags.join(" "));
  assert.deepEqual((await it.download())[1], native("opt", ...flags, BLUR, "-o", "-"));

  // The result has no names, but its function is still paired with the input's.
  assert.match((await page.locator("#statistics").textContent()) ?? "", /main104 → \d/);

  await it.setFlags("-O --no-such-pass");
  assert.match(await it.text("#notice"), /--no-such-pass/);
  assert.ok(await page.locator("#download").isDisabled());
  await it.screenshot("bad-flag");
});

test("an invalid module shows its error in place, and can be repaired there", async (context) => {
  const it = await Playground.visit(context, browser);
  const { page } = it;
  // Opcodes in a string of several lines must not shift the error.
  const tricky = INVALID.replace("OpName %main", 'OpSourceExtension "a\r\nOpNop\n"\nOpName %main');
  assert.equal(await it.open("broken.spv", spirula.assemble(tricky)), "Stopped by 1 error");
  assert.match(await it.lineAbove("error"), /^%dimmed = OpFMul/);
  assert.ok(await page.locator("#download").isDisabled());

  await page.getByLabel("Example").selectOption("invalid.spvasm");
  await it.settled();
  assert.match(await it.text("#problems"), /The module is invalid\s+Line 25/);
  await it.screenshot("invalid");
  const retype = async (line: string) => {
    await page.locator("#problems button.item").click();
    await page.keyboard.press("Shift+End");
    await page.keyboard.insertText(line);
    return it.settled();
  };
  await retype("%dimmed = OpVectorTimesScalr %v4float %value %float_0_5");
  assert.match(await it.lineAbove("column 11"), /OpVectorTimesScalr/);
  assert.match(
    await retype("%dimmed = OpVectorTimesScalar %v4float %value %float_0_5"),
    /^Optimized/,
  );
  // Nothing is left to optimize, and names that only the text has are no change.
  assert.equal(await page.locator("#before .note, .removed, .added").count(), 0);
  assert.match(await it.text("#summary"), /Same results/);
});

test("a file that is not SPIR-V is called what it is", async (context) => {
  const it = await Playground.visit(context, browser);
  const files: [string, Uint8Array | string, RegExp][] = [
    ["empty.spv", "", /Not SPIR-V: the file is empty/],
    ["picture.png", Buffer.from("\x89PNG\r\n\x1a\n\0\0\0\r", "latin1"), /magic number/],
    ["cut.spv", blur.subarray(0, 200), /Cannot use cut.spv.*OpSource/s],
    ["blur.frag", readFileSync(BLUR.replace(/spv$/, "frag")), /looks like shader source/],
  ];
  for (const [name, content, message] of files) {
    await it.open(name, content);
    assert.match(await it.text("#problems"), message);
    assert.ok(await it.page.locator("#download").isDisabled());
  }
  await it.screenshot("not-spirv");
  const utf16 = Buffer.from(`\ufeff${spirula.disassemble(blur)}`, "utf16le");
  assert.match(await it.open("from-powershell.txt", utf16), /^Optimized/);
});

test("a module of 2 MB can be cancelled, and run again", async (context) => {
  assert.ok(large.length > 2e6);
  const it = await Playground.visit(context, browser, { viewport: { width: 1440, height: 900 } });
  const { page } = it;
  // The page presses Cancel itself, since the run might end before a command from here arrives.
  await page.locator("#status").evaluate((status) => {
    const observer = new MutationObserver(() => {
      if (status.textContent !== "Optimizing…") return;
      observer.disconnect();
      document.getElementById("run")?.click();
    });
    observer.observe(status, { childList: true });
  });
  assert.equal(await it.open("large.spv", large), "Cancelled");
  assert.ok(await page.locator("#download").isDisabled());
  await page.getByRole("button", { name: "Run" }).click();
  assert.match(await it.settled(), /^Optimized/);
  assert.match(await it.text("#summary"), /2\.\d\d MB → /);
  await it.screenshot("large");
  await it.tab("Remarks");
  assert.equal(await page.locator("#remark-list li").count(), 200);
  await it.tab("Control flow");
  await page.locator("#function").selectOption({ index: 1 });
  await page.getByRole("button", { name: "Draw 301 blocks" }).evaluate((draw: HTMLElement) => {
    draw.click();
    document.querySelector<HTMLElement>("#graph-before button")?.click();
  });
  await page.getByText("Drawing was stopped").waitFor();
  await page.locator("#function").selectOption("main");
  await page.locator("#graph-before svg").waitFor();
  const [, result] = await it.download();
  assert.ok(result.length < large.length);
  spirula.validate(result);
});

test("the page works again after the optimizer runs out of memory", async (context) => {
  const cramped = await launch("--js-flags=--wasm-max-mem-pages=320");
  const it = await Playground.visit(context, cramped).finally(() =>
    context.after(() => cramped.close()),
  );
  await it.open("large.spv", large);
  assert.match(await it.text("#problems"), /WebAssembly stopped.*memory/);
  assert.match(await it.open("blur.spv", blur), /^Optimized/);
});

test("text from a module stays text", async (context) => {
  const it = await Playground.visit(context, browser);
  const { page } = it;
  const markup = `</text><a href="x" id="planted">\\N &lt; "]; <b>\uffff`;
  const quoted = markup.replace(/["\\]/g, "\\$&");
  const text = spirula
    .disassemble(blur)
    .replace('OpName %main "main"', () => `OpName %main "${quoted}"`)
    .replace('OpString "blur.frag"', () => `OpString "${quoted}"`)
    .replace("float total", () => `/* ${quoted} */ float total`);
  await it.open("<i id=planted>.spv", spirula.assemble(text));
  const shown = markup.slice(0, -1);
  for (const [tab, selector] of [
    ["Remarks", "#source"],
    ["Remarks", "#remark-list"],
    ["Statistics", "#statistics"],
    ["Control flow", "#graph-before svg"],
    ["Control flow", "#graph-after svg"],
  ] as const) {
    await it.tab(tab);
    assert.ok((await page.locator(selector).textContent())?.includes(shown), selector);
  }
  await it.setFlags("--target-env=opencl1.2");
  assert.equal(await page.locator("#planted, a, main script, main img").count(), 0);
});

test("a dropped module with #line keeps its remarks on their lines", async (context) => {
  const it = await Playground.visit(context, browser);
  const text = spirula.disassemble(blur).replace("void main() {", "\n\n\n#line 10\nvoid main() {");
  await it.page.locator("#before .cm-content").evaluate((target, content) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([content], "dropped.spvasm"));
    target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, text);
  await it.settled();
  assert.equal(await it.text("#input-name"), "dropped.spvasm");
  await it.tab("Remarks");
  assert.match(await it.lineAbove("as its hint asks"), /^\[\[unroll\]\] for/);
});

test("the keyboard reaches everything, and the theme follows the system", async (context) => {
  const it = await Playground.visit(context, browser, { colorScheme: "dark" });
  const { page } = it;
  const tabTo = async (id: string, key = "Tab") => {
    for (let presses = 0; presses < 40; presses++) {
      await page.keyboard.press(key);
      if (await page.locator(`#${id}:focus-within`).count()) return;
    }
    assert.fail(`${key} does not reach #${id}`);
  };
  const background = () =>
    page.locator("body").evaluate((body) => getComputedStyle(body).backgroundColor);
  assert.equal(await background(), "rgb(15, 20, 23)");
  await tabTo("example");
  await page.keyboard.press("ArrowDown");
  await it.settled();
  await tabTo("download");
  assert.equal((await it.download(() => page.keyboard.press("Enter")))[0], "lights.opt.spv");
  await tabTo("before");
  await tabTo("after");
  await it.screenshot("dark-compare");
  assert.equal(await page.locator("#before .cm-scroller").evaluate((it) => it.scrollLeft), 0);
  await tabTo("tab-compare", "Shift+Tab");
  await page.keyboard.press("ArrowRight");
  await tabTo("remark-list");
  await page.getByRole("button", { name: "as its hint asks" }).press("Enter");
  // Without source, a remark stands at its block.
  assert.match(await it.lineAbove("as its hint asks"), /^%431 = OpLabel/);
  await it.screenshot("dark-remarks");
  await tabTo("tab-remarks", "Shift+Tab");
  await page.keyboard.press("End");
  await page.keyboard.press("ArrowLeft");
  await page.locator("#graph-after svg").waitFor();
  await tabTo("graph-after");
  await it.screenshot("dark-graph");
  await tabTo("theme", "Shift+Tab");
  await page.keyboard.press("Space");
  assert.equal(await background(), "rgb(244, 246, 247)");
  assert.ok(await page.locator("html").evaluate((html) => html.scrollWidth <= innerWidth));
});
