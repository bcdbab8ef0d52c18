import { ChatError } from './errors.js';

/** Returns what was expected, if `value` is not that. */
export type Rule = (value: unknown) => string | undefined;

export function rule(expected: string, test: (value: unknown) => boolean): Rule {
  return (value) => (test(value) ? undefined : expected);
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export const aFunction = rule('a function', (value) => typeof value === 'function');
export const aBoolean = rule('true or false', (value) => typeof value === 'boolean');
export const aString = rule('a string', (value) => typeof value === 'string');
export const anObject = rule('an object', isObject);
export const anything: Rule = () => undefined;
export const aUrl = rule('a URL', (value) => value instanceof URL);

export const anId = rule(
  'a string that is not empty',
  (value) => typeof value === 'string' && value.trim() !== '' && !/\p{Surrogate}/u.test(value),
);

export const aCount = rule(
  'a whole number from 1 to 2147483647',
  (value) => Number.isInteger(value) && Number(value) >= 1 && Number(value) < 2 ** 31,
);

export function oneOf(...choices: readonly unknown[]): Rule {
  return rule(choices.map(describe).join(' or '), (value) => choices.includes(value));
}

export function either(...rules: Rule[]): Rule {
  return (value) => {
    const expected = rules.map((each) => each(value));
    return expected.includes(undefined) ? undefined : expected.join(' or ');
  };
}

export function describe(value: unknown): string {
  if (typeof value === 'string') return `'${value}'`;
  if (typeof value === 'function') return 'a function';
  if (Array.isArray(value)) return 'an array';
  return isObject(value) ? 'an object' : String(value);
}

/** Throws unless every option is known and passes its rule. `undefined` means not given. */
export function checkOptions<T>(
  owner: string,
  options: T,
  rules: Record<keyof NonNullable<T>, Rule>,
  required: (keyof NonNullable<T>)[] = [],
): void {
  function refuse(problem: string): never {
    throw new ChatError('invalid-option', `${owner}: ${problem}`);
  }
  if (!isObject(options)) refuse(`expected an object, but got ${describe(options)}.`);
  const known = new Map<string, Rule>(Object.entries(rules));
  for (const name of Object.keys(options).filter((name) => !known.has(name))) {
    refuse(`there is no option '${name}'. The options are ${[...known.keys()].join(', ')}.`);
  }
  for (const [name, check] of known) {
    const value = options[name];
    const isSkipped = value === undefined && !(required as string[]).includes(name);
    const expected = isSkipped ? undefined : check(value);
    if (expected) refuse(`'${name}' must be ${expected}, but is ${describe(value)}.`);
  }
}

export function checkListener(listener: unknown): void {
  if (typeof listener === 'function') return;
  const problem = `A listener must be a function, but is ${describe(listener)}.`;
  throw new ChatError('invalid-argument', problem);
}

/** Databases hand out ids as numbers, and people pass them on as they are. */
export function checkId(what: string, id: unknown): string {
  if (Number.isSafeInteger(id) || typeof id === 'bigint') return String(id);
  const expected = anId(id);
  if (!expected) return id as string;
  throw new ChatError('invalid-argument', `${what} must be ${expected}, but is ${describe(id)}.`);
}
