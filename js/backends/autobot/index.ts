export { autoBotBackend } from './backend.js';
export type { AutoBotBackendOptions } from './options.js';
