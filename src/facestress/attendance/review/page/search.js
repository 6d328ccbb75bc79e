// Find people by name or id, whatever the accents, the apostrophes and the order of the words.

function splitWords(text) {
  const plain = text.toUpperCase().toLowerCase().normalize("NFKD").replace(/[\u0300-\u036f'`.\u2018\u2019\u02bc]/g, "");
  return plain.split(/[-\s,_()]+/).filter(Boolean).map((word) => word.replace(/^0+(?=\d+$)/, ""));
}

const joinSorted = (words) => words.toSorted().join(" ");

/** Return 4 for an exact match, 3 for equal words, 2 for prefixes, 1 for substrings, or 0. */
export function rankMatch(query, row, extraText = "") {
  const queryWords = splitWords(query);
  const texts = [row.name, row.id, `${row.name} (${row.id})`];
  if (texts.some((text) => text.toLowerCase() === query.trim().toLowerCase())) return 4;
  if (texts.some((text) => joinSorted(splitWords(text)) === joinSorted(queryWords))) return 3;
  const words = splitWords(`${row.name} ${row.id} ${extraText}`);
  if (queryWords.every((part) => words.some((word) => word.startsWith(part)))) return 2;
  return queryWords.every((part) => words.some((word) => word.includes(part))) ? 1 : 0;
}

export function findBestMatches(query, rows, getExtraText = () => "") {
  const ranks = rows.map((row) => rankMatch(query, row, getExtraText(row)));
  const bestRank = Math.max(1, ...ranks);
  return rows.filter((_, index) => ranks[index] === bestRank);
}
