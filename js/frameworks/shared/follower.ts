import { isObject } from '../../core/check.js';
import { Binding } from './binding.js';
import { type ChatMethods, forwardMethods } from './methods.js';
import { type ChatOptions, checkChatOptions, checkSteady } from './options.js';

/** For frameworks that set a component up once: one set of methods, for whichever thread it names. */
export class Follower {
  readonly methods: ChatMethods = forwardMethods((name, args) => {
    const current = this.current();
    const binding = name === 'addToolOutput' ? this.#caller(args[0]) : undefined;
    return (binding ?? current).call(name, args);
  });
  readonly #owner: string;
  readonly #readOptions: () => ChatOptions;
  /** By thread id, with the current one last. */
  readonly #visited = new Map<string, Binding>();
  #binding: Binding | undefined;

  constructor(owner: string, readOptions: () => ChatOptions) {
    this.#owner = owner;
    this.#readOptions = readOptions;
    this.current();
  }

  /** Reads the options afresh, so that the framework tracks them. */
  current(): Binding {
    const given = this.#readOptions();
    checkChatOptions(this.#owner, given);
    // A copy, since getters would go on to give the next thread's values.
    const options = { ...given };
    if (this.#binding?.isFor(options)) this.#binding.update(options);
    else {
      checkSteady(this.#owner, options, this.#readOptions());
      if (this.#binding?.options.client !== options.client) this.#visited.clear();
      this.#binding = new Binding(options, this.#binding);
      this.#visited.delete(this.#binding.id);
      this.#visited.set(this.#binding.id, this.#binding);
    }
    return this.#binding;
  }

  /** A tool may answer after the component has gone on to another thread. */
  #caller(output: unknown): Binding | undefined {
    const id = isObject(output) ? output.toolCallId : undefined;
    return [...this.#visited.values()].findLast((binding) => binding.awaitsTool(id));
  }
}
