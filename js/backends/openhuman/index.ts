export { openHumanBackend } from './backend.js';
export type { OpenHumanBackendOptions } from './options.js';
