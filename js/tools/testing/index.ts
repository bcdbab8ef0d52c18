export type { ConformanceCheck } from './conformance.js';
export { conformanceChecks } from './conformance.js';
export type { MemoryBackend, MemoryBackendOptions } from './memory.js';
export { memoryBackend } from './memory.js';
export type { ConformanceOptions } from './trial.js';
