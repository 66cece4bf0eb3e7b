// Serves the built page on loopback, and drives it as a user would.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, type TestContext } from "node:test";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { preview } from "vite";
import { WEB } from "../../package/test/fixtures.js";

/** Generous, since a test is about what happens and not how soon. */
const PATIENCE_MS = 90_000;

// A folder other than the root shows that the page's addresses are relative.
const server = await preview({
  root: join(WEB, "playground"),
  base: "/some/folder/",
  preview: { port: 0 },
  logLevel: "silent",
});
after(() => server.close());
const address = server.resolvedUrls?.local[0] ?? assert.fail("the server has no address");

export function launch(...flags: string[]): Promise<Browser> {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? found.find(existsSync);
  assert.ok(executablePath, "put chromium on PATH, or its path in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", ...flags] });
}

export class Playground {
  constructor(readonly page: Page) {}

  /** Waits for the example. The test fails on an uncaught error, or a request to another origin. */
  static async visit(
    test: TestContext,
    browser: Browser,
    options: BrowserContextOptions = {},
  ): Promise<Playground> {
    const context = await browser.newContext({
      viewport: { width: 1280, height: 720 },
      ...options,
    });
    context.setDefaultTimeout(PATIENCE_MS);
    const [page, faults] = [await context.newPage(), [] as string[]];
    context.on("request", (request) => {
      if (!request.url().startsWith(address) || request.method() !== "GET")
        faults.push(request.url());
    });
    page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
    // What the content security policy refuses shows up here.
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    test.after(async () => {
      await context.close();
      assert.deepEqual(faults, []);
    });
    await page.goto(address);
    const playground = new Playground(page);
    await playground.settled();
    return playground;
  }

  /** The status, once nothing is running. */
  async settled(): Promise<string> {
    await this.page.locator("body:not(.busy)").waitFor();
    return this.text("#status");
  }

  text(selector: string): Promise<string> {
    return this.page.locator(selector).innerText();
  }

  /** Does not wait for the result. */
  pick(name: string, content: Uint8Array | string): Promise<void> {
    const file = { name, mimeType: "application/octet-stream", buffer: Buffer.from(content) };
    return this.page.locator("#file").setInputFiles(file);
  }

  async open(name: string, content: Uint8Array | string): Promise<string> {
    await this.pick(name, content);
    return this.settled();
  }

  async setFlags(flags: string): Promise<string> {
    await this.page.locator("#flags").fill(flags);
    await this.page.keyboard.press("Enter");
    return this.settled();
  }

  tab(name: string): Promise<void> {
    return this.page.getByRole("tab", { name }).click();
  }

  async download(
    press = () => this.page.locator("#download").click(),
  ): Promise<[string, Uint8Array]> {
    const [file] = await Promise.all([this.page.waitForEvent("download"), press()]);
    return [file.suggestedFilename(), new Uint8Array(readFileSync(await file.path()))];
  }

  /** The text of the line above the note that says this. */
  lineAbove(note: string): Promise<string> {
    const notes = this.page.locator(".selected .notes", { hasText: note }).first();
    return notes.evaluate((it) => it.previousElementSibling?.textContent?.trim() ?? "");
  }

  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: join(WEB, "build/screenshots", `${name}.png`) });
  }
}
