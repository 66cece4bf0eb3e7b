// Calls to a worker, which can be cancelled at any point by ending the worker.

import { messageOf } from "./format";

type Methods = Record<string, (...parameters: never[]) => unknown>;
type Request = { method: string; parameters: never[] };
type Reply = { value: unknown } | { error: string };

/** What a call rejects with when it is cancelled. */
export class Cancelled extends Error {}

/** The worker's side. It answers in the order of the requests. */
export function serve(methods: Methods): void {
  let previous = Promise.resolve();
  self.onmessage = ({ data }: MessageEvent<Request>) => {
    previous = previous.then(async () => {
      try {
        self.postMessage({ value: await methods[data.method]?.(...data.parameters) });
      } catch (error) {
        self.postMessage({ error: messageOf(error) });
      }
    });
  };
}

/** The page's side. The worker starts with the first call, and again after it has ended. */
export class Remote<Api extends Methods> {
  #worker: Worker | undefined;
  #waiting: { resolve(value: unknown): void; reject(error: Error): void }[] = [];

  constructor(readonly spawn: () => Worker) {}

  call<Name extends keyof Api>(
    method: Name,
    ...parameters: Parameters<Api[Name]>
  ): Promise<Awaited<ReturnType<Api[Name]>>> {
    this.#worker ??= this.#start();
    this.#worker.postMessage({ method, parameters });
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  /** Stops whatever is running. An idle worker is kept. */
  cancel(): void {
    if (this.#waiting.length > 0) this.end();
  }

  end(reason: Error = new Cancelled()): void {
    if (this.#worker) {
      // A reply that is already on its way must not answer the next worker's call.
      this.#worker.onmessage = null;
      this.#worker.terminate();
    }
    this.#worker = undefined;
    for (const call of this.#waiting.splice(0)) call.reject(reason);
  }

  #start(): Worker {
    const worker = this.spawn();
    worker.onmessage = ({ data }: MessageEvent<Reply>) => {
      const call = this.#waiting.shift();
      if ("error" in data) call?.reject(new Error(data.error));
      else call?.resolve(data.value);
    };
    worker.onerror = (event) => this.end(new Error(event.message ?? "the worker did not load"));
    return worker;
  }
}
