export { cloudflareBackend } from './backend.js';
export type { CloudflareBackendOptions } from './options.js';
