export { asChat } from './chat.js';
export { type TransportBackendOptions, transportBackend } from './transport-backend.js';
