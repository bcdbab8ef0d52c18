import { isObject } from '../../core/check.js';

export function textOf({ parts = [] }: { parts?: readonly unknown[] }): string {
  return parts.map((part) => (isObject(part) && part.type === 'text' ? part.text : '')).join('');
}

/** Stores trim and rejoin text, so whitespace is left out of comparisons. */
export function squeeze(text: string): string {
  return text.replace(/\s+/g, '');
}
