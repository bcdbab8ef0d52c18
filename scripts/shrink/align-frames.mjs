// align-frames.mjs WASM
//
// Functions that do the same differ in their stack frames: in which local points to it, and in its
// size. This gives them all one local and few sizes, so that gzip finds the same runs in each.

import { readFileSync, writeFileSync } from 'node:fs';
import { findSection, list, number, Reader, SECTION, section, sized } from './binary.mjs';

/** The byte of `local.get`, and so the cheapest there is. The locals that pad up to it are unused. */
const FRAME_INDEX = 0x20;
const I32 = 0x7f;
/** Each takes one or two bytes as a constant. A larger frame keeps its size. */
const FRAME_SIZES = [48, 240, 1008];
/** `i32` and `i64`, loaded and stored. */
const WIDE_ACCESSES = [0x28, 0x29, 0x36, 0x37];
const [TEE, GLOBAL_GET, GLOBAL_SET, CONST, ADD, SUBTRACT] = [0x22, 0x23, 0x24, 0x41, 0x6a, 0x6b];

const isLocal = (opcode) => opcode >= 0x20 && opcode <= TEE;

/** How many numbers follow an opcode, for all that Rust makes by default but `br_table`. */
function operandCount(opcode, reader) {
  if (opcode === 0xfc)
    return [1, 1, 1, 1, 1, 1, 1, 1, 3, 2, 3, 2, 3, 2, 3, 2, 2, 2][reader.rest[0]];
  if ([0x11, 0x1c].includes(opcode) || (opcode >= 0x28 && opcode <= 0x3e)) return 2;
  if ([2, 3, 4, 0x0c, 0x0d, 0x10, 0xd0, 0xd2].includes(opcode)) return 1;
  if ((opcode >= 0x20 && opcode <= 0x26) || (opcode >= 0x3f && opcode <= 0x42)) return 1;
  if ([0, 1, 5, 0x0b, 0x0f, 0x1a, 0x1b, 0xd1].includes(opcode)) return 0;
  return opcode >= 0x45 && opcode <= 0xc4 ? 0 : undefined;
}

/** Gives nothing if it meets an instruction that it does not know. */
function instructionsOf(reader) {
  const instructions = [];
  while (reader.rest.length > 0) {
    const start = reader.rest;
    const [opcode] = reader.take(1);
    if (opcode === 0x43 || opcode === 0x44) reader.take(opcode === 0x43 ? 4 : 8);
    else {
      const count = opcode === 0x0e ? reader.number() + 1 : operandCount(opcode, reader);
      if (count === undefined) return undefined;
      for (let operand = 0; operand < count; operand++) reader.number();
    }
    instructions.push(unifyHint(start.subarray(0, start.length - reader.rest.length)));
  }
  return instructions;
}

const operandOf = (instruction) => new Reader(instruction.subarray(1)).number();

/** The indexes at which these opcodes follow each other. */
function find(instructions, opcodes) {
  const isAt = (index) => opcodes.every((it, offset) => instructions[index + offset]?.[0] === it);
  return [...instructions.keys()].filter(isAt);
}

/** Only if all that moves the stack pointer, after the opening, puts it back by the frame's size. */
function roundFrame(instructions, opening) {
  const size = instructions[opening + 1];
  const closings = find(instructions, [CONST, ADD, GLOBAL_SET]).filter((index) =>
    instructions[index].equals(size),
  );
  const moves = find(instructions, [GLOBAL_SET]).filter((index) => index !== opening + 4);
  const rounded = FRAME_SIZES.find((it) => it >= operandOf(size));
  if (!rounded || closings.length !== moves.length) return;
  for (const index of [opening + 1, ...closings]) {
    instructions[index] = Buffer.from([CONST, ...number(rounded)]);
  }
}

/** Alignment is only a hint, so every access of four bytes or more may give the same. */
function unifyHint(instruction) {
  const isWide = WIDE_ACCESSES.includes(instruction[0]);
  return isWide ? Buffer.from([instruction[0], 2, ...instruction.subarray(2)]) : instruction;
}

function declare(types) {
  const starts = [...types.keys()].filter((index) => types[index] !== types[index - 1]);
  const run = (start, nth) => [...number((starts[nth + 1] ?? types.length) - start), types[start]];
  return list(starts.map((start, nth) => Buffer.from(run(start, nth))));
}

function align(body, parameters) {
  const reader = new Reader(body);
  const types = reader.list(() => Array(reader.number()).fill(...reader.take(1))).flat();
  const instructions = instructionsOf(reader);
  const openings = find(instructions ?? [], [GLOBAL_GET, CONST, SUBTRACT, TEE]);
  const frame = openings.length === 1 ? operandOf(instructions[openings[0] + 3]) : undefined;
  if (!(frame >= parameters) || parameters > FRAME_INDEX) {
    return instructions ? Buffer.concat([declare(types), ...instructions]) : body;
  }
  roundFrame(instructions, openings[0]);
  const typeOf = (local) => types[local - parameters] ?? I32;
  const others = types.map((_, index) => parameters + index).filter((local) => local !== frame);
  const order = others.filter((local) => typeOf(local) === I32);
  order.length = Math.max(order.length, FRAME_INDEX - parameters);
  order.splice(FRAME_INDEX - parameters, 0, frame);
  order.push(...others.filter((local) => typeOf(local) !== I32));
  const renumber = (instruction) => {
    const place = isLocal(instruction[0]) ? order.indexOf(operandOf(instruction)) : -1;
    return place < 0 ? instruction : Buffer.from([instruction[0], ...number(parameters + place)]);
  };
  return Buffer.concat([declare(Array.from(order, typeOf)), ...instructions.map(renumber)]);
}

const [path] = process.argv.slice(2);
const wasm = readFileSync(path);
const signatures = findSection(wasm, SECTION.types).content;
const parameterCounts = signatures.list(() => {
  signatures.take(1);
  const [parameters] = [signatures.sized(), signatures.sized()];
  return parameters.length;
});
const functions = findSection(wasm, SECTION.functions).content;
const parameters = functions.list(() => parameterCounts[functions.number()]);
const { before, content, after } = findSection(wasm, SECTION.code);
const bodies = content.list((_, index) => sized(align(content.sized(), parameters[index])));
writeFileSync(path, Buffer.concat([before, section(SECTION.code, list(bodies)), after]));
