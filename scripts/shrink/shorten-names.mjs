// shorten-names.mjs WASM GLUE
//
// wasm-bindgen ends the name of each import and closure with a hash, which is in both files and
// cannot be compressed. This numbers them and the exports, and names the imports' module by one hash of the
// whole file, so that a copy left over from another release is refused. It also cuts off the
// glue's ways to download the module, since js/load.ts does that.

import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { findSection, list, number, SECTION, section, sized } from './binary.mjs';

const FUNCTION = 0;
/** Tests and benchmarks measure through these. */
const KEPT = ['memory', '__wbindgen_malloc'];

const [wasmPath, gluePath] = process.argv.slice(2);
const wasm = readFileSync(wasmPath);
const { before, content, after } = findSection(wasm, SECTION.imports);
const imports = content.list(() => {
  const [from, name] = [String(content.sized()), String(content.sized())];
  if (content.number() !== FUNCTION) throw new Error(`The import ${name} is not a function.`);
  return { from, name, type: content.number() };
});
const hash = createHash('sha256').update(wasm).digest('hex').slice(0, 8);

let glue = readFileSync(gluePath, 'utf8');

function replaceOnce(text, replacement) {
  const pieces = glue.split(text);
  if (pieces.length !== 2) throw new Error(`The glue does not have exactly one ${text}.`);
  glue = pieces.join(replacement);
}

// What this no longer calls, a bundler leaves out.
const loader = /(async function __wbg_init_once\(module_or_path\) \{)[\s\S]*?\n\}/;
if (!loader.test(glue)) throw new Error('The glue has no __wbg_init_once.');
glue = glue.replace(
  loader,
  `$1
    const bytes = module_or_path.module_or_path;
    const { instance, module } = await WebAssembly.instantiate(bytes, __wbg_get_imports());
    return __wbg_finalize_init(instance, module);
}`,
);

// The glue's object of imports becomes an array, and each import's name is its index there.
const names = glue.match(/(?<=^ {8})\w+(?=: function\()/gm);
for (const name of names) replaceOnce(` ${name}: `, ' ');
replaceOnce('import0 = {\n        __proto__: null,', 'import0 = [');
replaceOnce('};\n    return {\n        __proto__: null,', '];\n    return {');
replaceOnce(`"${imports[0].from}": `, `"${hash}": `);
const entries = imports.map(({ name, type }) => {
  if (!names.includes(name)) throw new Error(`The glue does not have ${name}.`);
  const index = String(names.indexOf(name));
  return Buffer.concat([sized(hash), sized(index), number(FUNCTION), number(type)]);
});
const rest = findSection(
  Buffer.concat([before, section(SECTION.imports, list(entries)), after]),
  SECTION.exports,
);
const exported = rest.content.list((_, index) => {
  const name = String(rest.content.sized());
  const newName = KEPT.includes(name) ? name : `$${index}`;
  glue = glue.replace(new RegExp(`\\b${name}\\b`, 'g'), () => newName);
  return Buffer.concat([sized(newName), rest.content.take(1), number(rest.content.number())]);
});
const exportSection = section(SECTION.exports, list(exported));
writeFileSync(wasmPath, Buffer.concat([rest.before, exportSection, rest.after]));
writeFileSync(gluePath, glue);
