export { langGraphBackend } from './backend.js';
export type { LangGraphBackendOptions } from './options.js';
