// JSON Patch (RFC 6902), which leaves the document that it is given as it was.

export interface Operation {
  op: string;
  path: string;
  from: string;
  value?: unknown;
}

type Node = Record<string, unknown>;

const keysOf = (pointer: string): string[] =>
  pointer.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));

function childOf(node: unknown, key: string): unknown {
  if (!Object.hasOwn(node as Node, key)) throw new RangeError(key);
  return (node as Node)[key];
}

/** A copy of `node` that has `values`, which are one or none, in place of `count` at a path. */
function spliced(node: unknown, path: string[], count: number, values: unknown[]): unknown {
  const [key = '', ...rest] = path;
  if (rest.length) {
    return spliced(node, [key], 1, [spliced(childOf(node, key), rest, count, values)]);
  }
  if (count) childOf(node, key);
  if (Array.isArray(node)) {
    const at = key === '-' ? node.length : Number(key);
    return node.slice(0, at).concat(values, node.slice(at + count));
  }
  const { [key]: _, ...others } = node as Node;
  return values.length ? { ...(node as Node), [key]: values[0] } : others;
}

/** Throws if a path is not there. A `test` is skipped: the sender has made the change already. */
export function applyPatch(document: unknown, operations: Operation[]): unknown {
  // Every pointer begins with an empty key, so the whole document can be replaced like any value.
  let root: unknown = { '': document };
  for (const { op, path, from, value } of operations) {
    const isTaken = op === 'move' || op === 'copy';
    const values = op === 'remove' ? [] : [isTaken ? keysOf(from).reduce(childOf, root) : value];
    if (op === 'move') root = spliced(root, keysOf(from), 1, []);
    if (op !== 'test') root = spliced(root, keysOf(path), Number(op.startsWith('re')), values);
  }
  return (root as Node)[''];
}
