// rank-functions.mjs WASM
//
// gzip finds only repeats that are close together. This names the functions so that
// `wasm-opt --reorder-functions-by-name` puts each one after those that it resembles.

import { appendFileSync, readFileSync } from 'node:fs';
import { findSection, list, number, SECTION, section, sized } from './binary.mjs';

const GZIP_WINDOW = 32_768;
const PHRASE_BYTES = 5;
const FUNCTION_NAMES = 1;

/** Gives each body its distinct runs of bytes. Bodies that share a run share its object. */
function withPhrases(bodies) {
  const known = new Map();
  return bodies.map((body, index) => {
    const phrases = new Set();
    for (let start = 0; start + PHRASE_BYTES <= body.length; start++) {
      const text = body.toString('latin1', start, start + PHRASE_BYTES);
      if (!known.has(text)) known.set(text, { users: 0, weight: 0, lastSeen: -GZIP_WINDOW });
      phrases.add(known.get(text));
    }
    for (const phrase of phrases) phrase.weight = (++phrase.users) ** -0.6;
    return { index, bytes: body.length, phrases: [...phrases] };
  });
}

// The exponents and the offset below were found by search, and need be no more than about right.
const RECENCY = Array.from(
  { length: GZIP_WINDOW },
  (_, distance) => Math.log((2 * GZIP_WINDOW) / (distance + 1_000)) ** 0.4,
);

/** The share of its phrases that were seen lately. Rare and recent ones count for more. */
function familiarity({ phrases, bytes }, position) {
  let [seen, all] = [0, Number.MIN_VALUE];
  for (const { weight, lastSeen } of phrases) {
    const distance = position - lastSeen;
    all += weight;
    if (distance < GZIP_WINDOW) seen += weight * RECENCY[distance];
  }
  // A long function has more to gain from a good place.
  return (seen / all) * bytes ** 0.15;
}

function ranksOf(bodies) {
  const [waiting, ranks] = [withPhrases(bodies), []];
  for (const body of waiting) body.phrases = body.phrases.filter(({ users }) => users > 1);
  for (let position = 0, rank = 0; waiting.length > 0; rank++) {
    const scores = waiting.map((body) => familiarity(body, position));
    const [next] = waiting.splice(scores.indexOf(Math.max(...scores)), 1);
    ranks[next.index] = rank;
    position += next.bytes;
    for (const phrase of next.phrases) phrase.lastSeen = position;
  }
  return ranks;
}

const [path] = process.argv.slice(2);
const wasm = readFileSync(path);
// Imports come first in the numbering, and all of ours are functions.
const imported = findSection(wasm, SECTION.imports).content.number();
const code = findSection(wasm, SECTION.code).content;
const names = ranksOf(code.list(() => code.sized())).map((rank, index) =>
  Buffer.concat([number(imported + index), sized(`f${String(rank).padStart(6, '0')}`)]),
);
appendFileSync(path, section(SECTION.custom, sized('name'), section(FUNCTION_NAMES, list(names))));
