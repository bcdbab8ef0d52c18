/** Whether a request may read and write a thread. */
export type Authorise = (request: Request, thread: string) => boolean | Promise<boolean>;

/** Keeps out a site that points its own name at this machine. It is no login. */
export const isLocal = (request: Request): boolean =>
  ['127.0.0.1', 'localhost'].includes(new URL(request.url).hostname);

// AUTHORISATION GOES HERE. Every route asks this before it touches a thread, and answers 403 to a
// no. Find the user from the request's cookie or token, and check that the thread is theirs.
export const authorise: Authorise = (request, _thread) => isLocal(request);
