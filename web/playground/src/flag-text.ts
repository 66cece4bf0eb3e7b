// Flags as the words of a command line. What they mean is left to the library.

/** White space separates words, and quotes keep a value together. */
export function splitWords(text: string): string[] {
  const words = text.match(/(?:"[^"]*"?|'[^']*'?|[^\s"'])+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"?|'([^']*)'?/g, "$1$2"));
}

export function joinWords(words: string[]): string {
  const quote = (part: string) => (part.includes('"') ? `'${part}'` : `"${part}"`);
  return words
    .map((word) => (/[\s"']/.test(word) ? word.replace(/(?<=^|=)[^=]*$/, quote) : word))
    .join(" ");
}

/** Each flag with its words: `--flag`, `--flag=V` or `--flag V`. */
function grouped(words: string[]): { name: string; value: string; words: string[] }[] {
  const flags: ReturnType<typeof grouped> = [];
  for (const word of words) {
    const last = flags.at(-1);
    if (last && !word.startsWith("-")) {
      last.words.push(word);
      last.value ||= word;
    } else {
      const [name = "", ...value] = word.split("=");
      flags.push({ name, value: value.join("="), words: [word] });
    }
  }
  return flags;
}

/** Its last value: empty for a switch, and `undefined` if the flag is not given. */
export function valueOfFlag(words: string[], name: string): string | undefined {
  return grouped(words).findLast((flag) => flag.name === name)?.value;
}

/** Sets a flag where the first of `rivals` stands, or else at the end. `undefined` removes it. */
export function withFlag(
  words: string[],
  name: string,
  value: string | undefined,
  rivals: string[] = [name],
): string[] {
  const flags = grouped(words);
  const first = flags.findIndex((flag) => rivals.includes(flag.name));
  const kept = flags.filter((flag) => !rivals.includes(flag.name)).map((flag) => flag.words);
  if (value !== undefined) {
    kept.splice(first < 0 ? kept.length : first, 0, [value === "" ? name : `${name}=${value}`]);
  }
  return kept.flat();
}
