// What the command uses of Node. Its full types would put Node's globals in reach of browser code.

declare module 'node:process' {
  interface Output {
    isTTY?: boolean;
    write(text: string, flushed?: () => void): void;
    on(event: 'error', listener: () => void): void;
  }
  const process: {
    argv: string[];
    stdout: Output;
    stderr: Output;
    on(signal: string, listener: () => void): void;
    exit(code: number): never;
  };
  export default process;
}

declare module 'node:fs' {
  export function readFileSync(path: URL, encoding: 'base64' | 'utf8'): string;
  export function existsSync(path: URL): boolean;
}

declare module 'node:url' {
  export function pathToFileURL(path: string): URL;
  export function fileURLToPath(url: URL): string;
}

declare module 'node:timers/promises' {
  export function setTimeout(ms: number): Promise<void>;
}

declare module 'node:util' {
  interface Flag {
    type: 'string' | 'boolean';
    short?: string;
    multiple?: boolean;
  }
  type Value<F> = F extends { type: 'boolean' }
    ? boolean
    : F extends { multiple: true }
      ? string[]
      : string;
  export function parseArgs<Flags extends Record<string, Flag>>(config: {
    args: string[];
    options: Flags;
    allowPositionals: boolean;
  }): { values: { [Name in keyof Flags]?: Value<Flags[Name]> }; positionals: string[] };
}
