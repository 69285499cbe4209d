// Shortens texts that are shown together, so that what tells them apart stays in sight.

/** A character before a difference counts as this much further from it than one behind it. */
const BEFORE_WEIGHT = 2;

/**
 * Shortens texts to about a number of characters. Each keeps its start and the places at which it
 * parts from the others, and different texts never come out the same.
 * @param {string[]} texts
 * @param {number} mostCharacters
 */
export function clipApart(texts, mostCharacters) {
  if (texts.every((text) => text.length <= mostCharacters)) return texts;
  const distinctTexts = [...new Set(texts)];
  const partings = partingsOf(distinctTexts.map((text) => [...text]));
  const shortTexts = new Map();
  const timesUsed = new Map();
  for (const [index, text] of distinctTexts.entries()) {
    const shortText = keepAround([...text], partings[index], mostCharacters);
    const ordinal = (timesUsed.get(shortText) ?? 0) + 1;
    timesUsed.set(shortText, ordinal);
    shortTexts.set(text, ordinal > 1 ? `${shortText} (${ordinal})` : shortText);
  }
  return texts.map((text) => String(shortTexts.get(text)));
}

/**
 * Lists for each text the positions at which others, the same up to there, go on differently.
 * @param {string[][]} texts No two are the same.
 */
function partingsOf(texts) {
  /** @type {number[][]} */
  const partings = texts.map(() => []);
  let alikeGroups = [[...texts.keys()]];
  for (let position = 0; alikeGroups.length > 0; position++) {
    alikeGroups = alikeGroups.flatMap((group) => {
      const characters = new Set(group.map((index) => texts[index][position]));
      const branches = [...characters].map((character) =>
        group.filter((index) => texts[index][position] === character),
      );
      if (branches.length > 1) for (const index of group) partings[index].push(position);
      return branches.filter((branch) => branch.length > 1);
    });
  }
  return partings;
}

/**
 * Keeps the characters that are nearest to the start or to a parting, with an ellipsis for each gap.
 * @param {string[]} characters
 * @param {number[]} partings
 * @param {number} mostCharacters
 */
function keepAround(characters, partings, mostCharacters) {
  if (characters.length <= mostCharacters) return characters.join("");
  const distanceOf = (/** @type {number} */ position) => {
    const distances = partings.map((parting) =>
      position >= parting ? position - parting : BEFORE_WEIGHT * (parting - position),
    );
    return Math.min(BEFORE_WEIGHT * position, ...distances);
  };
  const distances = [...characters.keys()].map(distanceOf);
  const nearestFirst = [...characters.keys()].sort((a, b) => distances[a] - distances[b] || b - a);
  for (let keptCount = mostCharacters - 1; ; keptCount--) {
    const kept = new Set(nearestFirst.slice(0, keptCount));
    const shown = characters.flatMap((character, position) => {
      if (kept.has(position)) return [character];
      return position === 0 || kept.has(position - 1) ? ["…"] : [];
    });
    if (shown.length <= mostCharacters || keptCount <= 1) return shown.join("");
  }
}
