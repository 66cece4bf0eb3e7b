// One module and its flags: runs the steps in the worker, and hands what comes back to the views.

import { type Bytes, compile } from "spirula";
import { byId, element } from "./dom";
import { download, type Source, watchSources } from "./files";
import { FlagBar } from "./flag-bar";
import { counted, duration, messageOf, sentence } from "./format";
import type { Input, Report } from "./model";
import { Cancelled, Remote } from "./remote";
import { Tabs } from "./tabs";
import { CompareView } from "./views/compare";
import { GraphView } from "./views/graph";
import { RemarksView } from "./views/remarks";
import { showStatistics } from "./views/statistics";
import { showNotices, showSummary } from "./views/summary";
import { type Check, showVerification } from "./views/verification";
import type { Optimizer } from "./work/optimizer";

/** Long enough that a flag or an opcode is not judged while it is half typed. */
const TYPING_PAUSE_MS = 500;

export class Session {
  readonly #code = compile();
  readonly #worker = new Remote<Optimizer>(
    () => new Worker(new URL("./work/optimizer.ts", import.meta.url), { type: "module" }),
  );
  readonly #flags = new FlagBar((isTyping) => this.#schedule(isTyping));
  readonly #compare = new CompareView(() => this.#edited());
  readonly #remarks = new RemarksView();
  readonly #graph = new GraphView();
  readonly #tabs = new Tabs((panel) => this.#graph.setVisible(panel === "graph"));
  readonly #download = byId("download", HTMLButtonElement);

  #source: Source | undefined;
  /** Unset until the source has been opened. It is a function, so that a keystroke copies nothing. */
  #input: (() => Input) | undefined;
  #report: Report = {};
  #hasFlags = false;
  /** Set while a run is waiting or under way. */
  #run: AbortController | undefined;

  start(): void {
    this.#tabs.select("compare");
    this.#show({});
    element("run").addEventListener("click", () =>
      this.#run ? this.#cancel() : this.#schedule(false),
    );
    this.#download.addEventListener("click", () => {
      const result = this.#report.result;
      if (this.#source && result) download(this.#source.name, result.after.module);
    });
    watchSources((source) => {
      this.#source = source;
      this.#input = undefined;
      this.#compare.open(source.name, "");
      this.#show({});
      this.#schedule(false);
    });
  }

  #edited(): void {
    this.#input = () => ({ text: this.#compare.text });
    this.#schedule(true);
  }

  #stop(): void {
    this.#run?.abort(new Cancelled());
    this.#run = undefined;
    this.#worker.cancel();
  }

  #cancel(): void {
    this.#stop();
    // A result that is fresh stays: only its comparison was still running.
    if (this.#download.disabled) this.#show({});
    else this.#showCheck({ state: "skipped", why: "The comparison was cancelled." });
    this.#setStatus("Cancelled");
  }

  #schedule(isTyping: boolean): void {
    this.#stop();
    this.#run = new AbortController();
    const { signal } = this.#run;
    this.#download.disabled = true;
    document.body.classList.add("stale");
    this.#setStatus(this.#hasFlags ? "Working…" : "Loading the optimizer…");
    setTimeout(
      async () => {
        const status = await this.#steps(signal).catch((error) => {
          return signal.aborted ? "" : this.#failed(error);
        });
        if (signal.aborted) return;
        this.#run = undefined;
        this.#setStatus(status);
      },
      isTyping ? TYPING_PAUSE_MS : 0,
    );
  }

  /** Gives the status to end with. Cancelling makes a call to the worker throw. */
  async #steps(signal: AbortSignal): Promise<string> {
    const code = await this.#code;
    signal.throwIfAborted();
    if (!this.#hasFlags) {
      const { passes, targetEnvs } = await this.#worker.call("about", code);
      this.#flags.offer(passes, targetEnvs);
      this.#hasFlags = true;
    }
    const isNew = !this.#input;
    const input = this.#input?.() ?? (await this.#open(signal));
    this.#setStatus("Optimizing…");
    const report = await this.#worker.call("report", code, input, this.#flags.words);
    this.#show(report, isNew);
    const { before, result, failure } = report;
    if (!before || !result) {
      if (failure?.kind === "BadOption") return "The flags were refused";
      if (isNew) this.#tabs.select("compare");
      return `Stopped by ${counted(failure?.problems.length ?? 0, "error")}`;
    }
    const status = `Optimized in ${duration(result.milliseconds)}`;
    this.#setStatus(`${status}; verifying…`);
    await this.#verify(before.module, result.after.module, signal);
    return status;
  }

  async #open(signal: AbortSignal): Promise<Input> {
    const [code, bytes] = await Promise.all([this.#code, this.#source?.read()]);
    signal.throwIfAborted();
    const input = await this.#worker.call("open", code, bytes ?? new Uint8Array());
    this.#input = () => input;
    this.#compare.open(this.#source?.name ?? "", input.text);
    return input;
  }

  /** A comparison that fails takes nothing from the result. */
  async #verify(before: Bytes, after: Bytes, signal: AbortSignal): Promise<void> {
    this.#showCheck({ state: "running" });
    const options = { strictFloats: this.#flags.has("--strict-floats") };
    try {
      const found = await this.#worker.call("verify", await this.#code, before, after, options);
      this.#showCheck({ state: "done", found, changingMeaning: this.#flags.changingMeaning });
    } catch (error) {
      signal.throwIfAborted();
      this.#showCheck({ state: "skipped", why: sentence(messageOf(error)) });
    }
  }

  #failed(error: unknown): string {
    this.#show({});
    const title = this.#hasFlags
      ? `Cannot use ${this.#source?.name}`
      : "The optimizer did not load";
    this.#compare.showMessage(title, sentence(messageOf(error)));
    this.#tabs.select("compare");
    return title;
  }

  #show(report: Report, isNew = false): void {
    this.#report = report;
    const { result, failure } = report;
    showNotices(report);
    this.#flags.markInvalid(failure?.kind === "BadOption");
    this.#download.disabled = !result;
    document.body.classList.remove("stale");
    this.#compare.show(report, isNew);
    this.#remarks.show(result);
    this.#graph.show(report);
    showStatistics(report);
    this.#showCheck({ state: "skipped", why: "There is no result to compare with the input." });
  }

  #showCheck(check: Check): void {
    showSummary(this.#report, check);
    showVerification(check);
  }

  #setStatus(text: string): void {
    element("status").textContent = text;
    element("run").textContent = this.#run ? "Cancel" : "Run";
    document.body.classList.toggle("busy", this.#run !== undefined);
  }
}
