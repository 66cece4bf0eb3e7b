import type { SourceLocation } from "spirula";

export const count = (value: number): string => value.toLocaleString("en");

export const counted = (value: number, noun: string): string =>
  `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export function size(bytes: number): string {
  if (bytes < 1e4) return `${count(bytes)} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(2)} MB`;
}

export const duration = (milliseconds: number): string =>
  milliseconds < 1000 ? `${Math.ceil(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;

export const place = (source: SourceLocation): string => `${source.file}:${source.line}`;

export const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);

/** Numbers the second and later uses of a name, since functions may share one. */
export function withUniqueNames<T extends { name: string }>(items: T[]): T[] {
  const uses = new Map<string, number>();
  return items.map((item) => {
    const use = (uses.get(item.name) ?? 0) + 1;
    uses.set(item.name, use);
    return use === 1 ? item : { ...item, name: `${item.name} (${use})` };
  });
}
