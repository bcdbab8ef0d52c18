export { type OpenHumanAnswer, type OpenHumanApproval, waitingApprovals } from './approvals.js';
export { type OpenHumanBackend, openHumanBackend } from './backend.js';
export type { OpenHumanBackendOptions } from './options.js';
