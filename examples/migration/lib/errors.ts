const PROBLEMS = {
  malformed: { statusCode: 400, message: 'The request was malformed.' },
  upgrade: { statusCode: 402, message: 'That model is not in your plan.' },
  forbidden: { statusCode: 403, message: 'That chat is not yours.' },
  missing: { statusCode: 404, message: 'There is no such message.' },
};

type Problem = keyof typeof PROBLEMS;

export class AppError extends Error {
  readonly statusCode: number;

  constructor(readonly code: Problem) {
    super(PROBLEMS[code].message);
    this.statusCode = PROBLEMS[code].statusCode;
  }
}

export const refuse = (code: Problem) =>
  Response.json({ code }, { status: PROBLEMS[code].statusCode });

export async function fetchOrThrow(input: RequestInfo | URL, init?: RequestInit) {
  const response = await fetch(input, init);
  if (response.ok) return response;
  throw new AppError((await response.json()).code);
}

export const explain = (error: unknown) =>
  error instanceof AppError ? error.message : 'Something went wrong.';
