export { nextcloudBackend } from './backend.js';
export type { NextcloudBackendOptions } from './options.js';
